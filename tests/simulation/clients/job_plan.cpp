#include "clients/job_plan.hpp"

#include "platform/base/json.hpp"

namespace weir::simulator {
namespace {

void for_each_number(auto& plan, auto visit) {
  visit("steps", plan.steps);
  visit("depth", plan.depth);
  visit("child_count", plan.child_count);
  visit("file_count", plan.file_count);
  visit("failing_attempts", plan.failing_attempts);
  visit("event_bytes", plan.event_bytes);
  visit("sleep", plan.turns.sleep);
  visit("children", plan.turns.children);
  visit("question", plan.turns.question);
  visit("parked_question", plan.turns.parked_question);
  visit("failure", plan.turns.failure);
  visit("hang", plan.turns.hang);
}

}  // namespace

JobPlan JobPlan::choose(Dice& dice, std::string_view type, std::int64_t depth) {
  JobPlan plan{.steps = dice.between(1, depth == 0 ? 6 : 2), .depth = depth};
  const auto maybe = [&](double chance) {
    return dice.chance(chance) ? dice.between(0, plan.steps - 1) : -1;
  };
  plan.turns = {.question = maybe(0.1), .failure = maybe(0.2), .hang = maybe(type == "timed" ? 0.5 : 0)};
  plan.failing_attempts = dice.between(1, 4);
  // A job with one attempt may start again after a wait, which would excuse a second start.
  if (type != "once") {
    plan.turns.sleep = maybe(0.15);
    // A child that parks stays for ever if its parent's end does not reach it.
    plan.turns.parked_question = maybe(depth > 0 ? 0.4 : 0.15);
    plan.turns.children = maybe(depth < 2 ? 0.15 : 0);
  }
  // Over a hundred are made in more than one commit.
  plan.child_count = depth == 0 && dice.chance(0.01) ? 103 : dice.between(1, 3);
  if (dice.chance(0.2)) plan.file_count = dice.between(1, 3);
  // These lie on both sides of the size from which a payload is stored apart.
  if (dice.chance(0.08)) plan.event_bytes = dice.one_of({6'000, 20'000, 70'000});
  if (dice.chance(0.03)) plan.input_bytes = 20'000;
  return plan;
}

JobPlan JobPlan::read(std::string_view input) {
  const json::Object fields{input};
  JobPlan plan;
  for_each_number(plan, [&](std::string_view name, std::int64_t& number) {
    number = fields.integer(name).value_or(number);
  });
  return plan;
}

std::string JobPlan::json() const {
  json::Writer input;
  for_each_number(*this, [&](std::string_view name, std::int64_t number) {
    if (number >= 0) input.add(name, number);
  });
  return input.add_if("tag", tag)
      .add_if("padding", std::string(static_cast<std::size_t>(input_bytes), 'i'))
      .finish();
}

}  // namespace weir::simulator
