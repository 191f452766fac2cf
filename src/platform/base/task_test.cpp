#include "platform/base/task.hpp"

#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>

namespace weir {
namespace {

using testing::ElementsAre;
using Steps = std::vector<std::string>;

struct Local {
  Local(Steps& steps, std::string name) : steps{steps}, name{std::move(name)} {}
  Local(const Local&) = delete;
  Local& operator=(const Local&) = delete;
  ~Local() { steps.push_back(name + " ends"); }

  Steps& steps;
  std::string name;
};

Task<int> innermost(bool fails) {
  if (fails) throw std::runtime_error{"refused"};
  co_return 1;
}

Task<int> forwarding(Steps& steps, int depth, bool fails) {
  const Local local{steps, "level " + std::to_string(depth)};
  try {
    co_return 1 +
        co_await forward_errors(depth == 1 ? innermost(fails) : forwarding(steps, depth - 1, fails));
  } catch (...) {
    steps.emplace_back("thrown on the way");
    throw;
  }
}

Task<> handling(Steps& steps, bool fails) {
  // The task outlives the handler, as those of `when_all` do.
  Task<int> task = forwarding(steps, 2, fails);
  try {
    steps.push_back(std::to_string(co_await task));
  } catch (const std::runtime_error& error) {
    steps.emplace_back(error.what());
  }
}

Steps steps_of_handling(bool fails) {
  Steps steps;
  Task<> task = handling(steps, fails);
  task.await_suspend(std::noop_coroutine()).resume();
  task.await_resume();
  return steps;
}

TEST(ForwardErrors, GivesTheValueOfATaskThatSucceeds) {
  EXPECT_THAT(steps_of_handling(false), ElementsAre("level 1 ends", "level 2 ends", "3"));
}

TEST(ForwardErrors, ThrowsOnlyInTheHandlerAndOnceTheLocalsOnTheWayHaveEnded) {
  EXPECT_THAT(steps_of_handling(true), ElementsAre("level 1 ends", "level 2 ends", "refused"));
}

enum class Ending { well, with_problem, by_throw };

Task<> ending(Steps& steps, Ending how) {
  const Local local{steps, "inner"};
  if (how == Ending::with_problem) co_await FailWith{invalid("failed")};
  if (how == Ending::by_throw) throw invalid("threw");
}

Task<> passing_on(Steps& steps, Ending how) {
  const Local local{steps, "outer"};
  co_await forward_errors(ending(steps, how));
  steps.emplace_back("went on");
}

Task<> looking(Steps& steps, Ending how, bool asks_for_problem) try {
  if (asks_for_problem) {
    const auto problem = co_await ProblemOf{passing_on(steps, how)};
    steps.push_back(problem ? "given " + problem->detail : "given none");
  } else {
    co_await passing_on(steps, how);
  }
} catch (const Problem& problem) {
  steps.push_back("caught " + problem.detail);
}

Steps steps_of_looking(Ending how, bool asks_for_problem) {
  Steps steps;
  Task<> task = looking(steps, how, asks_for_problem);
  task.await_suspend(std::noop_coroutine()).resume();
  task.await_resume();
  return steps;
}

TEST(FailWith, IsThrownInACallerThatOnlyAwaitsTheTask) {
  EXPECT_THAT(steps_of_looking(Ending::with_problem, false),
              ElementsAre("inner ends", "outer ends", "caught failed"));
}

TEST(ProblemOf, GivesWhatATaskFailedWithAndThrowsWhatItThrew) {
  EXPECT_THAT(steps_of_looking(Ending::with_problem, true),
              ElementsAre("inner ends", "outer ends", "given failed"));
  EXPECT_THAT(steps_of_looking(Ending::by_throw, true),
              ElementsAre("inner ends", "outer ends", "caught threw"));
  EXPECT_THAT(steps_of_looking(Ending::well, true),
              ElementsAre("inner ends", "went on", "outer ends", "given none"));
}

}  // namespace
}  // namespace weir
