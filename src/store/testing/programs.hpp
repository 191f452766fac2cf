#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include <sys/types.h>

#include "platform/base/time.hpp"

// What the engines' tests need to run real servers.
namespace weir::store_testing {

inline constexpr Duration patience = 60s;

// Starts a program that ends with this one. What it prints is added to the file `output`.
pid_t launch(std::vector<std::string> words, const std::string& output);
std::string contents(const std::string& path);

// Polls until the condition holds, and throws, naming `what`, if it never does. An exception counts as "not
// yet".
void eventually(std::string_view what, const std::function<bool()>& condition);

std::uint16_t free_port();

class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  ~TempFolder();
  [[nodiscard]] std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace weir::store_testing
