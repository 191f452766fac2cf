#include "tools/plan/measurement.hpp"

#include "platform/base/json.hpp"

namespace weir::plan {
namespace {

constexpr std::string_view measurement_format = "weir-bench/1";

double measured(const json::Object& object, std::string_view name) {
  const auto value = object.number(name);
  if (!value || *value < 0) throw object.wrong(name, "a number that is not negative");
  return *value;
}

double measured_or_zero(const json::Object& object, std::string_view name) {
  return object.raw(name) ? measured(object, name) : 0;
}

}  // namespace

std::string write_measurement(const Measurement& measurement) {
  std::vector<json::Writer> steps;
  for (const MeasuredStep& step : measurement.steps) {
    steps.emplace_back()
        .add("load", step.load)
        .add("utilisation", step.utilisation)
        .add("p50_seconds", step.p50.count())
        .add("p99_seconds", step.p99.count());
  }
  return json::Writer{}
      .add("format", measurement_format)
      .add("capacity", measurement.capacity)
      .add("measured_at", measurement.measured_at)
      .add("p99_seconds", measurement.p99.count())
      .add("fixed_delay_seconds", measurement.fixed_delay.count())
      .add("amortised", measurement.amortised)
      .add("service_time_seconds", measurement.service_time.count())
      .add("knee", measurement.knee)
      .add("steps", steps)
      .finish();
}

Measurement read_measurement(std::string_view text, std::string_view file) {
  using scaling::Seconds;
  const json::Object object{json::validate(text, file), file};
  if (object.string("format") != measurement_format) {
    throw object.wrong("format", json::quote(measurement_format) + ", as weir bench writes it");
  }
  Measurement measurement{.capacity = measured(object, "capacity"),
                          .measured_at = measured(object, "measured_at"),
                          .p99 = Seconds{measured(object, "p99_seconds")},
                          .fixed_delay = Seconds{measured_or_zero(object, "fixed_delay_seconds")},
                          .amortised = measured_or_zero(object, "amortised"),
                          .service_time = Seconds{measured(object, "service_time_seconds")},
                          .knee = object.number("knee")};
  const std::string steps = "`steps` in " + std::string{file};
  for (const std::string_view element : json::elements(object.raw("steps").value_or("[]"), steps)) {
    const json::Object step{element, steps};
    measurement.steps.push_back({.load = measured(step, "load"),
                                 .utilisation = measured(step, "utilisation"),
                                 .p50 = Seconds{measured(step, "p50_seconds")},
                                 .p99 = Seconds{measured(step, "p99_seconds")}});
  }
  return measurement;
}

}  // namespace weir::plan
