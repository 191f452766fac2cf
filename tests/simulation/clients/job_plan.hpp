#pragma once

#include "platform/simulation/dice.hpp"

namespace weir::simulator {

// What a job's input tells its worker to do.
struct JobPlan {
  // Each takes place once, before the step of that number.
  struct Turns {
    std::int64_t sleep = -1, children = -1, question = -1, parked_question = -1, failure = -1, hang = -1;
  };

  static JobPlan choose(Dice& dice, std::string_view type, std::int64_t depth = 0);
  static JobPlan read(std::string_view input);
  [[nodiscard]] std::string json() const;

  std::string tag;
  std::int64_t steps = 1, depth = 0;
  std::int64_t child_count = 0, file_count = 0;
  std::int64_t failing_attempts = 0;
  std::int64_t event_bytes = 0, input_bytes = 0;  // Of padding.
  Turns turns;
};

}  // namespace weir::simulator
