#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

#include "store/sqlite/sql.hpp"

namespace weir::sqlite {

// In these files each statement follows a line `-- name: NAME`. Its parameters are bound in the order in
// which they first appear.
inline constexpr std::array query_files{
    embedded::jobs_sql,     embedded::logs_sql,     embedded::indexes_sql,
    embedded::queue_sql,    embedded::blobs_sql,    embedded::documents_sql,
    embedded::database_sql, embedded::format_1_sql, embedded::transfer_sql};
inline constexpr std::string_view query_heading = "-- name: ";

// A statement, found by its name while compiling, so a mistyped name does not build.
class Query {
 public:
  consteval Query(const char* name) : text_{find(name)} {}

  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  static consteval std::string_view find(std::string_view name) {
    for (std::string_view rest : query_files) {
      while (rest.starts_with(query_heading)) {
        const std::string_view section = rest.substr(0, rest.find(';') + 1);
        if (section.substr(0, section.find('\n')).substr(query_heading.size()) == name) return section;
        rest.remove_prefix(std::min(rest.find_first_not_of('\n', section.size()), rest.size()));
      }
    }
    throw std::logic_error{"no statement has this name"};
  }

  std::string_view text_;
};

}  // namespace weir::sqlite
