#include "store/contract/comparison.hpp"

#include <gmock/gmock.h>

#include "store/contract/memory_engine.hpp"

namespace weir::contract {
namespace {

struct EngineThatLosesCounters : MemoryEngine {
  void roll_back() override {
    saved.counters.clear();
    MemoryEngine::roll_back();
  }
};

template <typename Kind>
std::optional<std::string> difference_of() {
  constexpr std::uint64_t seed_with_a_restore = 1;
  return first_difference({"", [] { return std::make_unique<Kind>(); }}, seed_with_a_restore);
}

TEST(FirstDifference, IsFoundOnlyInAnEngineThatIsWrong) {
  EXPECT_EQ(difference_of<MemoryEngine>(), std::nullopt);
  EXPECT_THAT(difference_of<EngineThatLosesCounters>(),
              testing::Optional(testing::HasSubstr("the answers differ")));
}

}  // namespace
}  // namespace weir::contract
