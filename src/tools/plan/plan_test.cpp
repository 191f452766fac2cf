#include "tools/plan/plan.hpp"

#include <gmock/gmock.h>

#include "platform/base/problem.hpp"

namespace weir::plan {
namespace {

using scaling::Strategy;
using testing::HasSubstr;
using testing::Not;

Plan plan_for(std::string_view toml) { return make_plan(read_scenario(inputs_from_toml(toml, "plan.toml"))); }

std::string refusal_of(const std::string& flag, const std::string& text) {
  Inputs inputs = inputs_from_toml("peak = 600\ncapacity = 100", "plan.toml");
  inputs.values[flag] = {text, "--" + flag};
  try {
    read_scenario(inputs);
  } catch (const Problem& problem) {
    return problem.detail;
  }
  return "accepted";
}

TEST(WorkedCases, SixHundredASecondNeedFourteenReplicas) {
  const Plan plan = plan_for("peak = 600\nsurge = 2\ncapacity = 100\nfailures = 2");
  EXPECT_EQ(plan.sizing.replicas, 14);
  EXPECT_TRUE(plan.warnings.empty());
}

TEST(WorkedCases, FourThousandNeedFiftyOneAndScalingMissesAFivefoldBurst) {
  const Plan plan = plan_for(
      "peak = 4000\nsurge = 3\ncapacity = 250\nfailures = 3\np99 = '50ms'\n"
      "burst = '5x:30s'\ncold_start = '90s'");
  EXPECT_EQ(plan.sizing.replicas, 51);
  EXPECT_DOUBLE_EQ(plan.sizing.survivor_utilisation, 0.7);
  EXPECT_NEAR(plan.curve_at(0.7).own.p99.count(), 0.05, 1e-9);
  EXPECT_FALSE(plan.burst->reactive_in_time);
  EXPECT_EQ(plan.burst->replicas_to_hold, 83);
  const scaling::Burst& burst = *plan.scenario.burst;
  EXPECT_FALSE(burst.goal.met_by(plan.burst->fleets[1]));
  EXPECT_TRUE(burst.goal.met_by(scaling::simulate({Strategy::fixed, 83}, burst.conditions)));
}

TEST(WorkedCases, FifteenHundredNeedTwentyOneAndFifteenHoldOnlyByDegrading) {
  const Plan plan = plan_for(
      "peak = 1500\nsurge = 2.5\ncapacity = 200\nfailures = 2\n"
      "burst = '45s'\ncold_start = '60s'\nbudget = 15");
  EXPECT_EQ(plan.sizing.replicas, 21);
  EXPECT_EQ(plan.sizing.baseline, 10);
  EXPECT_EQ(plan.sizing.warm_pool, 11);
  ASSERT_TRUE(plan.burst->recommended);
  EXPECT_EQ(plan.burst->recommended->fleet.strategy, Strategy::degrading);
  EXPECT_EQ(plan.burst->recommended->fleet.active, 10);
  EXPECT_EQ(plan.burst->recommended->fleet.reserve, 5);
}

TEST(Plan, SaysSoWhenNothingFitsTheBudget) {
  const Plan plan = plan_for("peak = 40\ncapacity = 10\nburst = '5x:45s'\nbudget = 3");
  EXPECT_FALSE(plan.burst->recommended);
  EXPECT_THAT(to_html(describe(plan)), HasSubstr("No fleet within the budget holds"));
}

TEST(Plan, WarnsOfOneReplicaAndOfBusySurvivors) {
  EXPECT_THAT(plan_for("peak = 100\ncapacity = 100\nfailures = 0\nmeasured_at = '85%'").warnings,
              testing::ElementsAre(HasSubstr("fewer than two"), HasSubstr("85.0%")));
}

StoreNeeds needs_of(const std::string& toml) { return *plan_for("peak = 100\ncapacity = 50\n" + toml).store; }

TEST(StoreCosts, CoresFollowTheSurgeAndSpaceFollowsThePeakAndTheRetention) {
  const StoreNeeds usual = needs_of("store = 'postgres'\nretention = '1h'");
  EXPECT_DOUBLE_EQ(usual.cores, 100 * usual.cpu_per_job.count());
  EXPECT_DOUBLE_EQ(usual.bytes, 100 * 3600 * usual.bytes_per_job);
  const StoreNeeds more = needs_of("store = 'postgres'\nretention = '2h'\nsurge = 3");
  EXPECT_DOUBLE_EQ(more.cores, 3 * usual.cores);
  EXPECT_DOUBLE_EQ(more.bytes, 2 * usual.bytes);
}

TEST(StoreCosts, LargerReportsSaveCpuAndLongerLinesTakeSpace) {
  const StoreNeeds usual = needs_of("store = 'redis'");
  EXPECT_LT(needs_of("store = 'redis'\nbatch = 20").cpu_per_job, usual.cpu_per_job);
  EXPECT_DOUBLE_EQ(needs_of("store = 'redis'\nevent_bytes = 300").bytes_per_job,
                   usual.bytes_per_job + (20 * 100));
}

TEST(StoreCosts, ALargeFleetIsWarnedOfConnectionsOnPostgresAndOfOneCoreOnRedis) {
  const auto text = [](const std::string& toml) {
    return to_html(describe(plan_for("capacity = 100\n" + toml)));
  };
  EXPECT_THAT(text("peak = 100\nstore = 'postgres'"), Not(HasSubstr("Warning")));
  EXPECT_THAT(text("peak = 100\nstore = 'redis'"), Not(HasSubstr("Warning")));
  EXPECT_THAT(text("peak = 5000\nstore = 'postgres'"), HasSubstr("max_connections"));
  EXPECT_THAT(text("peak = 5000\nstore = 'redis'"), HasSubstr("takes a Cluster of"));
}

TEST(StoreCosts, TheShapeOfAJobNeedsAStore) {
  EXPECT_THAT(refusal_of("events", "5"), HasSubstr("--events needs --store"));
}

TEST(Scenario, EveryBadValueNamesItsFlag) {
  for (const Parameter& parameter : parameters) {
    const std::string flag{parameter.name};
    for (const auto* text : {"-1", "", "soon"})
      EXPECT_THAT(refusal_of(flag, text), HasSubstr("--" + flag + " must"));
    if (flag != "failures" && flag != "seed" && flag != "events")
      EXPECT_THAT(refusal_of(flag, "0"), HasSubstr("--" + flag + " must"));
    if (parameter.value.ends_with("TIME")) EXPECT_THAT(refusal_of(flag, "45"), HasSubstr("with a unit"));
  }
}

TEST(Scenario, ReadsAsWindowsSavesIt) {
  EXPECT_EQ(plan_for("\xEF\xBB\xBFpeak = 100\r\nsurge = 1.1\r\ncapacity = 110\r\n").sizing.replicas, 2);
}

TEST(Scenario, AnUnknownKeyNamesItsLine) {
  EXPECT_THAT([] { plan_for("peak = 1\nserge = 2"); },
              testing::ThrowsMessage<Problem>(HasSubstr("serge (plan.toml:2)")));
}

TEST(Measurement, WhatIsWrittenIsReadBackAndSizesAFleet) {
  const Measurement written{.capacity = 250,
                            .p99 = Seconds{0.5},
                            .service_time = Seconds{0.25},
                            .knee = 310,
                            .steps = {{125, 0.5, Seconds{0.125}, Seconds{0.25}}}};
  EXPECT_EQ(read_measurement(write_measurement(written), "bench.json"), written);
  Inputs inputs = inputs_from_toml("peak = 1000\nservice_time = '1ms'", "plan.toml");
  inputs.override_with(inputs_from_measurement(write_measurement(written), "bench.json"));
  const Plan plan = make_plan(read_scenario(inputs));
  EXPECT_EQ(plan.sizing.replicas, 5);
  EXPECT_NEAR(plan.curve_at(0.7).own.p99.count(), 0.5, 1e-9);
}

TEST(Measurement, AFixedDelayIsPartOfEveryP99AndDoesNotGrow) {
  const Measurement measured{.capacity = 250, .p99 = Seconds{0.010}, .fixed_delay = Seconds{0.004}};
  Inputs inputs = inputs_from_toml("peak = 100\nburst = '1s'", "plan.toml");
  inputs.override_with(inputs_from_measurement(write_measurement(measured), "bench.json"));
  const Plan plan = make_plan(read_scenario(inputs));
  EXPECT_NEAR(plan.curve_at(0.7).own.p99.count(), 0.010, 1e-9);
  EXPECT_NEAR(plan.curve_at(0.9).own.p99.count(), 0.004 + 3 * 0.006, 1e-9);
  for (const auto& outcome : plan.burst->fleets) EXPECT_GT(outcome.latency.p99, 4ms);

  inputs.override_with(inputs_from_toml("p99 = '3ms'", "later.toml"));
  EXPECT_EQ(read_scenario(inputs).latency.fixed_delay, 0s);
  inputs.override_with(inputs_from_toml("fixed_delay = '3ms'", "later.toml"));
  EXPECT_THROW(read_scenario(inputs), Problem);
}

TEST(Measurement, AmortisedWorkFlattensTheCurveButNotTheSimulation) {
  const auto inputs_with = [](double amortised) {
    const Measurement measured{.capacity = 250, .measured_at = 0.5, .p99 = 10ms, .amortised = amortised};
    Inputs inputs = inputs_from_toml("peak = 100\nburst = '1s'", "plan.toml");
    inputs.override_with(inputs_from_measurement(write_measurement(measured), "bench.json"));
    return inputs;
  };
  Inputs inputs = inputs_with(0.2);
  const Plan plan = make_plan(read_scenario(inputs));
  EXPECT_NEAR(plan.curve_at(0.5).own.p99.count(), 0.010, 1e-9);
  EXPECT_NEAR(plan.curve_at(0.9).own.p99.count(), 0.010 * (1 - 0.4) / (1 - 0.72), 1e-9);
  EXPECT_NEAR(plan.scenario.burst->conditions.service_time.count(),
              read_scenario(inputs_with(0)).burst->conditions.service_time.count(), 1e-12);

  inputs.override_with(inputs_from_toml("p99 = '3ms'", "later.toml"));
  EXPECT_EQ(read_scenario(inputs).latency.amortised, 0);
  EXPECT_THROW(read_scenario(inputs_with(1)), Problem);
}

TEST(Report, ANameStaysText) {
  const std::string html =
      to_html(describe(plan_for("peak = 1\ncapacity = 1\n[[size]]\nname = '<b>'\ncapacity = 1\nprice = 1")));
  EXPECT_THAT(html, HasSubstr("&lt;b&gt;"));
  EXPECT_THAT(html, Not(HasSubstr("<b>")));
}

}  // namespace
}  // namespace weir::plan
