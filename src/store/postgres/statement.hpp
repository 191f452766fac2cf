#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "platform/base/time.hpp"

// Calls of the functions in sql/, with their arguments in PostgreSQL's binary form. Every number is an int8
// and every text a bytea.
namespace weir::postgres {

// A row's `ctid`.
struct Place {
  std::string bytes;
};

template <typename T>
inline constexpr std::uint32_t type_oid = std::same_as<T, bool>               ? 16
                                          : std::same_as<T, std::string_view> ? 17
                                          : std::same_as<T, Place>            ? 27
                                                                              : 20;

// Each adds a value's length and then its bytes.
void encode(std::string& out, std::string_view text);
void encode_int8(std::string& out, std::int64_t number);
void encode(std::string& out, std::nullopt_t null);
inline void encode(std::string& out, const Place& place) { encode(out, place.bytes); }
inline void encode(std::string& out, Time time) { encode_int8(out, time.time_since_epoch().count()); }

template <std::integral Number>
void encode(std::string& out, Number number) {
  if constexpr (std::same_as<Number, bool>) {
    encode(out, std::string_view{number ? "\1" : "\0", 1});
  } else {
    encode_int8(out, static_cast<std::int64_t>(number));
  }
}

template <typename T>
void encode(std::string& out, const std::optional<T>& value) {
  value ? encode(out, *value) : encode(out, std::nullopt);
}

// Rows that go to a function as one array for each column. The types are bool, std::string_view, Place and
// std::int64_t, which also takes times; any value may be optional.
template <typename... Types>
class Columns {
 public:
  template <typename... Values>
    requires(sizeof...(Values) == sizeof...(Types))
  void add(const Values&... values) {
    auto column = columns_.begin();
    (encode(*column++, values), ...);
    ++rows_;
  }
  // Makes room in the last column for so many texts, of so many bytes in all.
  void reserve_last(std::size_t texts, std::size_t bytes) {
    columns_.back().reserve(texts * sizeof(std::int32_t) + bytes);
  }
  [[nodiscard]] std::size_t size() const { return rows_; }
  [[nodiscard]] bool empty() const { return rows_ == 0; }

 private:
  friend class Statement;
  std::array<std::string, sizeof...(Types)> columns_;
  std::size_t rows_ = 0;
};

using Int = std::int64_t;
using Bytes = std::string_view;

class Statement {
 public:
  // SQL as it stands, with no parameters.
  static Statement plain(std::string sql);

  template <typename... Arguments>
  static Statement call(const char* function, const Arguments&... arguments) {
    Statement statement;
    statement.function_ = function;
    (statement.add(arguments), ...);
    return statement;
  }

  // `schema` is quoted.
  [[nodiscard]] std::string sql(std::string_view schema) const;
  // Each is a pointer, which may be null, and a length.
  [[nodiscard]] std::pair<std::vector<const char*>, std::vector<int>> parameters() const;
  bool operator==(const Statement&) const = default;

  // It has a transaction of its own, and so fails alone.
  bool is_apart = false;

 private:
  void add(const auto& value) {
    ++count_;
    encode(values_, value);
  }

  template <typename... Types>
  void add(const Columns<Types...>& rows) {
    auto column = rows.columns_.begin();
    (add_array(type_oid<Types>, rows.rows_, *column++), ...);
  }

  void add_array(std::uint32_t element_type, std::size_t size, std::string_view elements);

  std::string_view function_;
  std::string plain_, values_;
  std::size_t count_ = 0;
};

using Statements = std::vector<Statement>;

}  // namespace weir::postgres
