#pragma once

#include <string>

namespace weir::cli {

// The checked JSON in a file, or on stdin for "-".
std::string read_json_file(const std::string& path);
// The checked JSON that an argument gives: itself, or that of `@FILE`, or of stdin for `-`.
std::string read_json_argument(const std::string& argument, std::string_view what);

}  // namespace weir::cli
