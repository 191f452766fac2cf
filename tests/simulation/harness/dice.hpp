#pragma once

#include <random>

#include "platform/base/time.hpp"

namespace weir::simulator {

// The simulator's own choices. The standard distributions differ between libraries, so it uses none.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : words_{seed} {}

  // Both ends are possible.
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(words_() % static_cast<std::uint64_t>(most - least + 1));
  }
  Duration between(Duration least, Duration most) { return Duration{between(least.count(), most.count())}; }
  bool chance(double probability) { return static_cast<double>(words_() >> 11) * 0x1p-53 < probability; }

  auto& one_of(auto& choices) { return choices[words_() % std::size(choices)]; }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[words_() % choices.size()];
  }

 private:
  std::mt19937_64 words_;
};

}  // namespace weir::simulator
