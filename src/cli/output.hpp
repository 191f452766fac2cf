#pragma once

#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>

namespace weir::cli {

// Writes the file that `flag` names, or throws an error that names both.
inline void write_output(const std::string& flag, const std::string& path, const std::string& text,
                         std::ios::openmode mode = std::ios::trunc) {
  std::ofstream file{path, std::ios::binary | mode};
  file << text;
  file.close();
  if (!file) throw std::system_error{errno, std::generic_category(), flag + " cannot write " + path};
}

}  // namespace weir::cli
