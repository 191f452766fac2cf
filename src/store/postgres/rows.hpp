#pragma once

#include <memory>
#include <ranges>

#include "store/postgres/statement.hpp"

struct pg_result;

namespace weir::postgres {

// It lasts as long as its Rows.
class Row {
 public:
  Row(const pg_result* result, int row) : result_{result}, row_{row} {}

  [[nodiscard]] bool is_null(int column) const;
  // These take a null as zero, false or empty.
  [[nodiscard]] std::string_view view(int column) const;
  [[nodiscard]] std::int64_t number(int column) const;
  [[nodiscard]] std::uint64_t count(int column) const { return static_cast<std::uint64_t>(number(column)); }
  [[nodiscard]] bool flag(int column) const { return view(column) == "\1"; }
  [[nodiscard]] std::string text(int column) const { return std::string{view(column)}; }
  [[nodiscard]] Time time(int column) const { return Time{Duration{number(column)}}; }
  [[nodiscard]] Place place(int column) const { return {text(column)}; }
  // Which element of the function's arrays it answers, from 0.
  [[nodiscard]] std::size_t ordinal() const { return count(0) - 1; }

 private:
  const pg_result* result_;
  int row_;
};

// What a statement gave, in binary. Any thread may read it.
class Rows {
 public:
  Rows() = default;
  explicit Rows(pg_result* result);

  [[nodiscard]] bool has_failed() const;
  // Throws the Failure, if the statement met one.
  void check() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] Row at(int row) const { return {result_.get(), row}; }
  [[nodiscard]] Row front() const { return at(0); }
  [[nodiscard]] auto from(int first) const {
    return std::views::iota(first, std::max(first, size())) |
           std::views::transform([result = result_](int row) { return Row{result.get(), row}; });
  }
  [[nodiscard]] auto all() const { return from(0); }

 private:
  std::shared_ptr<pg_result> result_;
};

}  // namespace weir::postgres
