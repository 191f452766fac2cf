#include "tools/plan/inputs.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <toml++/toml.h>

#include "platform/base/problem.hpp"
#include "platform/base/text.hpp"

namespace weir::plan {
namespace {

// The shortest decimal that gives this double back, which is the one that was typed.
std::string plain_decimal(double number) {
  std::array<char, 400> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed).ptr};
}

std::string place_of(std::string_view key, const toml::node& node, const std::string& file) {
  return fmt::format("{} ({}:{})", key, file, node.source().begin.line);
}

Given given_in_toml(std::string_view key, const toml::node& node, const std::string& file) {
  const std::string origin = place_of(key, node, file);
  if (const auto* text = node.as_string()) return {text->get(), origin};
  if (const auto* whole = node.as_integer()) return {std::to_string(whole->get()), origin};
  if (const auto* number = node.as_floating_point()) return {plain_decimal(number->get()), origin};
  throw invalid(origin + " must be a number or a string");
}

std::vector<GivenSize> sizes_in_toml(const toml::node& node, const std::string& file) {
  if (!node.is_array_of_tables()) throw invalid(place_of("size", node, file) + " must be [[size]] tables");
  std::vector<GivenSize> sizes;
  for (const toml::node& element : *node.as_array()) {
    const toml::table& table = *element.as_table();
    const auto field = [&](std::string_view key) {
      if (table.size() == 3 && table.contains(key)) return given_in_toml(key, *table.get(key), file);
      throw invalid(place_of("size", table, file) + " must have name, capacity and price, and nothing else");
    };
    sizes.push_back({field("name"), field("capacity"), field("price")});
  }
  return sizes;
}

toml::table parse_scenario(std::string_view text, const std::string& file) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw invalid(fmt::format("{}:{}: {}", file, error.source().begin.line, error.description()));
  }
}

}  // namespace

void Inputs::override_with(const Inputs& later) {
  for (const auto& [one, other] : {std::pair{"failures", "headroom"}, std::pair{"p99", "service-time"}}) {
    if (later.values.contains(one)) values.erase(other);
    if (later.values.contains(other)) values.erase(one);
  }
  // These two belong to the latency that they came with.
  if (later.values.contains("p99") || later.values.contains("service-time")) {
    values.erase("fixed-delay");
    values.erase("amortised");
  }
  for (const auto& [name, given] : later.values) values[name] = given;
  if (!later.sizes.empty()) sizes = later.sizes;
  if (!later.steps.empty()) steps = later.steps;
}

Inputs inputs_from_toml(std::string_view text, const std::string& file) {
  const toml::table scenario = parse_scenario(text, file);
  Inputs inputs;
  for (const auto& [key, node] : scenario) {
    std::string name{key.str()};
    std::ranges::replace(name, '_', '-');
    if (name == "size") {
      inputs.sizes = sizes_in_toml(node, file);
    } else if (std::ranges::find(parameters, name, &Parameter::name) != parameters.end()) {
      inputs.values[name] = given_in_toml(key.str(), node, file);
    } else {
      throw invalid(place_of(key.str(), node, file) +
                    " is unknown; the keys are the flags in weir plan --help");
    }
  }
  return inputs;
}

Inputs inputs_from_measurement(std::string_view text, const std::string& file) {
  const Measurement measurement = read_measurement(text, file);
  const auto time = [&](scaling::Seconds value, const std::string& member) {
    return Given{fmt::format("{:.0f}us", value.count() * 1e6), member + " in " + file};
  };
  const auto share = [&](double value, const std::string& member) {
    return Given{fmt::format("{:.3f}%", value * 100), member + " in " + file};
  };
  Inputs inputs{.values = {{"capacity", {fmt::format("{:.3f}", measurement.capacity), "capacity in " + file}},
                           {"measured-at", share(measurement.measured_at, "measured_at")},
                           {"p99", time(measurement.p99, "p99_seconds")}},
                .steps = measurement.steps};
  if (measurement.fixed_delay >= 1us)
    inputs.values["fixed-delay"] = time(measurement.fixed_delay, "fixed_delay_seconds");
  if (measurement.amortised >= 0.001) inputs.values["amortised"] = share(measurement.amortised, "amortised");
  return inputs;
}

GivenSize size_from_flag(std::string_view text) {
  const std::string flag = fmt::format("--size {}", text);
  if (std::ranges::count(text, ':') != 2)
    throw invalid(flag + " must be NAME:CAPACITY:PRICE, as in small:100:0.05");
  const auto next = [&](const std::string& part) {
    return Given{std::string{take_until(text, ':')}, "the " + part + " in " + flag};
  };
  return {next("name"), next("capacity"), next("price")};
}

}  // namespace weir::plan
