#include <gmock/gmock.h>

#include "platform/base/json.hpp"
#include "tools/bench/findings.hpp"

namespace weir::bench {
namespace {

using testing::HasSubstr;

std::int64_t faults_in(std::initializer_list<int> numbers, std::int64_t acknowledged) {
  DeliveryCheck check;
  for (const int number : numbers) {
    const std::string lines = report_lines({}, number - 1, number, 10);
    check.see("job.log", lines.substr(0, lines.find('\n')));
  }
  return check.faults(acknowledged);
}

Step step_at(double rate, double utilisation, Seconds p99) {
  return {.rate = rate,
          .offered = rate,
          .completed = rate,
          .mean = p99 / 2,
          .p99 = p99,
          .utilisation = utilisation,
          .jobs = 1000};
}

TEST(DeliveryCheck, CountsWhatIsLostRepeatedOrOutOfOrder) {
  EXPECT_EQ(faults_in({1, 2, 3}, 3), 0);
  EXPECT_EQ(faults_in({1, 2, 3}, 2), 0);  // A reply may come after its events.
  EXPECT_EQ(faults_in({1, 4}, 4), 2);
  EXPECT_EQ(faults_in({1, 2}, 5), 3);
  EXPECT_EQ(faults_in({1, 2, 2, 3}, 3), 1);
  EXPECT_GT(faults_in({2, 1, 3}, 3), 0);
  DeliveryCheck told;
  told.see("system.gap", "{}");
  EXPECT_EQ(told.faults(0), 1);
}

TEST(Mix, ALineHasTheSizeAskedFor) {
  const std::string lines = report_lines({.event_bytes = 50}, 0, 1, 1);
  EXPECT_EQ(json::Object{std::string_view{lines}.substr(0, lines.find('\n'))}.required_string("data").size(),
            50U);
}

TEST(Analysis, AQuantileIsTheNearestRank) {
  const std::vector<Seconds> values{1s, 2s, 3s, 4s};
  EXPECT_EQ(quantile(values, 0.5), 2s);
  EXPECT_EQ(quantile(values, 0.99), 4s);
  EXPECT_EQ(quantile({}, 0.5), 0s);
}

TEST(Analysis, TheRampFindsTheCapacityAndKneeOfAKnownQueue) {
  constexpr double most = 1000;  // M/M/1, with a p99 of 30 ms when idle.
  std::vector<Step> steps;
  while (const auto rate = next_rate(steps)) {
    ASSERT_LT(steps.size(), 15U);
    steps.push_back(step_at(*rate, std::min(*rate / most, 1.0), 30ms / std::max(1 - *rate / most, 0.001)));
  }
  const auto measured = measure(steps);
  ASSERT_TRUE(measured && measured->knee);
  EXPECT_DOUBLE_EQ(measured->capacity, 700);
  EXPECT_NEAR(measured->p99.count(), 0.1, 0.025);
  EXPECT_THAT(*measured->knee, testing::AllOf(testing::Gt(700), testing::Lt(910)));
  EXPECT_EQ(plan::read_measurement(plan::write_measurement(*measured), "file"), *measured);
}

TEST(Analysis, TheCurveHasAFixedDelayAndOneStallHardlyMovesIt) {
  std::vector<Step> steps;
  for (const double cpu : {0.3, 0.45, 0.6, 0.7, 0.8, 0.9})
    steps.push_back(step_at(1000 * cpu, cpu, 4ms + Seconds{1ms} / (1 - cpu)));
  EXPECT_NEAR(measure(steps)->fixed_delay.count(), 0.004, 1e-9);
  EXPECT_NEAR(measure(steps)->p99.count(), 0.004 + 0.001 / 0.3, 1e-9);

  steps[3].p99 = 130ms;
  EXPECT_NEAR(measure(steps)->p99.count(), 0.004 + 0.001 / 0.3, 0.0003);
}

TEST(Analysis, AmortisedWorkIsFoundOnlyByEnoughStepsOfWhichOneIsBusy) {
  const auto measure_at = [](std::initializer_list<double> cpus) {
    std::vector<Step> steps;
    for (const double cpu : cpus)
      steps.push_back(step_at(1000 * cpu, cpu, 2ms + Seconds{2ms} / (1 - 0.85 * cpu)));
    return measure(steps).value();
  };
  const plan::Measurement measured = measure_at({0.3, 0.5, 0.7, 0.9});
  EXPECT_DOUBLE_EQ(measured.amortised, 0.15);
  EXPECT_NEAR(measured.fixed_delay.count(), 0.002, 1e-9);
  EXPECT_EQ(measure_at({0.5, 0.7, 0.9}).amortised, 0);
  EXPECT_EQ(measure_at({0.3, 0.4, 0.5, 0.6, 0.7}).amortised, 0);
}

TEST(Analysis, TheCurveRisesEvenIfTheStepsDidNot) {
  const auto measured = measure({step_at(300, 0.3, 9ms), step_at(500, 0.5, 8ms), step_at(700, 0.7, 7ms)});
  EXPECT_LT(measured->fixed_delay, 0.8 * measured->p99);
  EXPECT_NEAR(measured->p99.count(), 0.008, 0.001);

  std::vector falling{step_at(900, 0.9, 10ms)};
  for (const double cpu : {0.2, 0.3, 0.4, 0.5}) falling.push_back(step_at(1000 * cpu, cpu, 25ms));
  EXPECT_LT(measure(falling)->fixed_delay, measure(falling)->p99);
}

TEST(Analysis, LoadsAreForOneReplica) {
  std::vector steps{step_at(400, 0.8, 20ms), step_at(300, 0.6, 10ms)};
  for (Step& step : steps) step.replicas = 2;
  EXPECT_DOUBLE_EQ(measure(steps)->capacity, 175);
  EXPECT_EQ(measure(steps)->knee, std::nullopt);
}

TEST(Findings, ALimitThatIsNotTheCpuIsCalledOut) {
  std::vector steps{step_at(100, 0.2, 10ms), step_at(200, 0.3, 10ms)};
  steps[1].refused = 50;
  EXPECT_DOUBLE_EQ(measure(steps)->measured_at, 0.2);
  EXPECT_THAT(conclusions(steps).back().text, HasSubstr("before 70% CPU"));
  steps[0].completed = 50;
  EXPECT_EQ(measure(steps), std::nullopt);
  steps[0].delivery_faults = 3;
  EXPECT_THAT(conclusions(steps).front().text, HasSubstr("FAILED: 3"));
}

}  // namespace
}  // namespace weir::bench
