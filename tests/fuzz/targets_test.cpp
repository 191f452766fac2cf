#include "targets.hpp"

#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>

namespace weir::fuzz {
namespace {

// The seeds include each input with which a fuzzer has found a fault.
TEST(FuzzTargets, HoldForEverySeed) {
  for (const auto& [name, target] : targets()) {
    for (const auto& seed : std::filesystem::directory_iterator{std::filesystem::path{SEEDS} / name}) {
      std::ifstream file{seed.path(), std::ios::binary};
      const std::string input{std::istreambuf_iterator<char>{file}, {}};
      EXPECT_NO_THROW(target(input)) << seed.path();
    }
  }
}

}  // namespace
}  // namespace weir::fuzz
