#pragma once

#include <string>
#include <string_view>
#include <vector>

// Showing other people's text on a terminal.
namespace weir::cli {

// One line that cannot move the cursor, set colours or reorder text: such characters are spelled as escapes.
std::string printable(std::string_view text);
// One line of valid JSON with the same value, in which such characters are JSON's escapes.
std::string printable_json(std::string_view json);
// How many columns printable text takes.
std::size_t columns(std::string_view text);
// Printable text cut to so many columns, ending in an ellipsis if it was longer.
std::string fit(std::string_view text, std::size_t max_columns);

// The rows, a heading being the first, in aligned columns. Cells are made printable.
std::string table(std::vector<std::vector<std::string>> rows);

// Writes to stdout at once, or throws: output lost to a full disk must not pass for success.
void print(std::string_view text);

}  // namespace weir::cli
