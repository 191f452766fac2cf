#include "store/sqlite/checkpoint_rule.hpp"

#include <gmock/gmock.h>

namespace weir::sqlite {
namespace {

using enum CheckpointRule::Step;
using testing::ElementsAre;

constexpr int usual = CheckpointRule::usual_pages, flood = CheckpointRule::flood_pages;

// A log that grows by 64 pages at a time, and whose passes are over at once.
struct GrowingLog {
  using Steps = std::vector<std::pair<CheckpointRule::Step, int>>;

  Steps grow_to(int end, Duration gap, bool is_in_pass = false) {
    Steps steps;
    while (pages < end) {
      const auto step = rule.next({pages += 64, 0, is_in_pass}, new_bytes, now += gap);
      if (step != none) steps.emplace_back(step, pages);
    }
    return steps;
  }

  CheckpointRule rule;
  int pages = 0;
  std::size_t new_bytes = 32 * CheckpointRule::page_bytes;
  Instant now{1h};
};

constexpr Duration slowly = 100ms, quickly = 1ms;

TEST(CheckpointRule, AQuietLogIsLeftAloneUntilItIsDueAndThenCopiedGently) {
  EXPECT_THAT(GrowingLog{}.grow_to(usual + 192, slowly),
              ElementsAre(std::pair{gentle_pass, usual}, std::pair{gentle_pass, usual + 64},
                          std::pair{gentle_pass, usual + 128}, std::pair{restart, usual + 192}));
}

TEST(CheckpointRule, AFloodIsCopiedAsItComesAndOnlyWhileItLasts) {
  GrowingLog log;
  EXPECT_THAT(log.grow_to(3 * flood, quickly),
              ElementsAre(std::pair{urgent_pass, 2 * flood}, std::pair{urgent_pass, 3 * flood}));
  EXPECT_THAT(log.grow_to(usual, slowly), ElementsAre(std::pair{gentle_pass, usual}));
}

TEST(CheckpointRule, AFloodOfSmallWritesIsCopiedOnlyWhenItIsDue) {
  EXPECT_THAT(GrowingLog{.new_bytes = 1000}.grow_to(usual, quickly),
              ElementsAre(std::pair{urgent_pass, usual}));
}

TEST(CheckpointRule, NoPassEverBeginsOnALogThatIsAllCopied) {
  for (const Duration gap : {slowly, quickly}) {
    for (GrowingLog log; log.pages < usual + 128; log.grow_to(log.pages + 64, gap)) {
      const int pages = log.pages + 64;
      EXPECT_EQ(CheckpointRule{log.rule}.next({pages, pages}, log.new_bytes, log.now + gap),
                pages < usual ? none : restart)
          << pages;
    }
  }
}

TEST(CheckpointRule, AWriterThatOutrunsAPassByAWholeLogMustWaitForIt) {
  GrowingLog log;
  log.grow_to(usual, quickly);
  EXPECT_THAT(log.grow_to(2 * usual, quickly, true), ElementsAre(std::pair{restart, 2 * usual}));
}

TEST(CheckpointRule, ARestartThatALongReadDefeatsIsNotTriedAgainAtOnce) {
  GrowingLog log;
  log.grow_to(usual + 192, slowly);
  log.rule.begin_again(log.pages);
  EXPECT_THAT(log.grow_to(2 * usual + 192, slowly), ElementsAre(std::pair{gentle_pass, 2 * usual + 192}));
}

TEST(CheckpointRule, ALogThatSqliteHasRestartedNeedsNoOtherRestart) {
  GrowingLog log;
  log.grow_to(usual + 128, slowly);
  log.pages = 0;
  EXPECT_THAT(log.grow_to(usual, slowly), ElementsAre(std::pair{gentle_pass, usual}));
}

}  // namespace
}  // namespace weir::sqlite
