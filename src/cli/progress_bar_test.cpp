#include "cli/progress_bar.hpp"

#include <gtest/gtest.h>

#include "cli/terminal.hpp"

namespace weir::cli {
namespace {

TEST(ProgressBar, ShowsTheStageAndTheTimeLeftAtTheRecentPace) {
  ProgressBar bar;
  bar.update(json::Object{R"({"percent":25,"stage":"scoring"})"}, Time{0s});
  EXPECT_FALSE(bar.time_left());
  bar.update(json::Object{R"({"done":5,"total":10,"stage":"scoring"})"}, Time{40s});
  EXPECT_EQ(bar.line(48), "██████░░░░░░  50%  1m20s left  scoring  5/10");
}

TEST(ProgressBar, ForgetsItsPaceWhenProgressStartsOver) {
  ProgressBar bar;
  bar.update(json::Object{R"({"percent":10})"}, Time{0s});
  bar.update(json::Object{R"({"percent":90})"}, Time{1s});
  bar.update(json::Object{R"({"percent":20})"}, Time{2s});
  EXPECT_FALSE(bar.time_left());
}

TEST(ProgressBar, NeverPassesTheWidthOfTheTerminal) {
  ProgressBar bar;
  bar.update(json::Object{R"({"percent":1e9,"message":"中文中文中文\n中文中文中文"})"}, Time{});
  for (std::size_t width = 0; width < 60; ++width) EXPECT_LE(columns(bar.line(width)), width);
}

}  // namespace
}  // namespace weir::cli
