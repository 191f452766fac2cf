#pragma once

#include <functional>

#include "store/postgres/rows.hpp"

namespace weir::postgres {

// Statements that are sent together, each with what to do with its rows.
class Pipeline {
 public:
  void add(Statement statement, std::function<void(const Rows&)> take) {
    statements_.push_back(std::move(statement));
    takers_.push_back(std::move(take));
  }
  void add(Statement statement) { add(std::move(statement), nullptr); }
  // Unless there are no rows.
  void call_with(const char* function, const auto& rows) {
    if (!rows.empty()) add(Statement::call(function, rows));
  }

  [[nodiscard]] const Statements& statements() const { return statements_; }

  void take(const std::vector<Rows>& results) const {
    for (std::size_t index = 0; index < takers_.size(); ++index) {
      if (takers_[index]) takers_[index](results.at(index));
    }
  }

 private:
  Statements statements_;
  std::vector<std::function<void(const Rows&)>> takers_;
};

}  // namespace weir::postgres
