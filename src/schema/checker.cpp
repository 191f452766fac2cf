#include <algorithm>
#include <cmath>
#include <unordered_set>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "schema/compiled.hpp"

namespace weir {
namespace {

using Value = boost::json::value;
using Rules = boost::json::object;

// Together these bound the time and the stack that one input can take.
constexpr std::size_t max_steps = 5'000'000, max_nesting = 400;

struct Violation {
  std::string path, reason;
};
using Finding = std::optional<Violation>;
struct TooComplex {};

Finding must(std::string_view what) { return Violation{.reason = fmt::format("must {}", what)}; }

Finding inside(std::string_view step, Finding finding) {
  if (finding) finding->path.insert(0, fmt::format("/{:.64}", step));
  return finding;
}

std::optional<double> as_number(const Value* value) {
  return value != nullptr && value->is_number() ? std::optional{value->to_number<double>()} : std::nullopt;
}

const boost::json::array* array_in(const Rules& rules, std::string_view keyword) {
  return rules.contains(keyword) ? rules.at(keyword).if_array() : nullptr;
}
const Rules* object_in(const Rules& rules, std::string_view keyword) {
  return rules.contains(keyword) ? rules.at(keyword).if_object() : nullptr;
}

bool same_value(const Value& a, const Value& b) {
  return a.is_number() && (a.is_double() || b.is_double()) ? as_number(&a) == as_number(&b) : a == b;
}

bool has_type(const Value& input, const Value& type) {
  if (type.is_array())
    return std::ranges::any_of(type.get_array(), [&](auto& one) { return has_type(input, one); });
  if (const auto number = as_number(&input))
    return type == "number" || (type == "integer" && std::trunc(*number) == *number);
  return type == (input.is_bool() ? "boolean" : to_string(input.kind()));
}

Finding check_count(const Rules& rules, std::size_t count, std::string_view noun, std::string_view things) {
  const auto least = as_number(rules.if_contains(fmt::format("min{}", noun)));
  const auto most = as_number(rules.if_contains(fmt::format("max{}", noun)));
  if (least > static_cast<double>(count)) return must(fmt::format("have at least {} {}", *least, things));
  if (most && *most < static_cast<double>(count))
    return must(fmt::format("have at most {} {}", *most, things));
  return {};
}

Finding check_number(const Rules& rules, double number) {
  const auto bound = [&](std::string_view keyword) { return as_number(rules.if_contains(keyword)); };
  if (const auto limit = bound("minimum"); limit && number < *limit)
    return must(fmt::format("be at least {}", *limit));
  if (const auto limit = bound("maximum"); limit && number > *limit)
    return must(fmt::format("be at most {}", *limit));
  if (const auto limit = bound("exclusiveMinimum"); limit && number <= *limit)
    return must(fmt::format("be above {}", *limit));
  if (const auto limit = bound("exclusiveMaximum"); limit && number >= *limit)
    return must(fmt::format("be below {}", *limit));
  // With a tolerance, since 0.3 is no multiple of 0.1 in binary.
  if (const auto step = bound("multipleOf");
      step > 0 && std::abs(std::remainder(number, *step)) > 1e-12 * std::abs(number)) {
    return must(fmt::format("be a multiple of {}", *step));
  }
  return {};
}

Finding check_present(const Rules& input, const Value& names) {
  if (!names.is_array()) return {};
  for (const Value& name : names.get_array()) {
    if (name.is_string() && !input.contains(name.get_string()))
      return inside(name.get_string(), Violation{.reason = "is missing"});
  }
  return {};
}

class Checker {
 public:
  explicit Checker(const Schema::Compiled& schema) : schema_{schema} {}

  Finding check(const Value& schema, const Value& input) {
    if (++steps_ > max_steps || nesting_ == max_nesting) throw TooComplex{};
    if (!schema.is_object()) return schema == false ? Finding{{.reason = "is not allowed"}} : Finding{};
    const Rules& rules = schema.get_object();
    for (const char* keyword : {"format", "unevaluatedProperties", "unevaluatedItems", "$dynamicRef"}) {
      if (rules.contains(keyword)) ++doubts_;
    }

    ++nesting_;
    Finding finding = check_value(rules, input);
    if (!finding && input.is_number()) finding = check_number(rules, input.to_number<double>());
    if (!finding && input.is_string()) finding = check_string(rules, input.get_string());
    if (!finding && input.is_array()) finding = check_array(rules, input.get_array());
    if (!finding && input.is_object()) finding = check_object(rules, input);
    if (!finding) finding = check_reference(rules, input);
    if (!finding) finding = check_combinations(rules, input);
    --nesting_;
    return finding;
  }

 private:
  // A pass that rests on something unchecked must not be what refuses an input, as it could under `not`.
  enum class Fit { no, perhaps, yes };
  Fit fit(const Value& schema, const Value& input) {
    const std::size_t doubts_before = doubts_;
    if (check(schema, input)) return Fit::no;
    return doubts_ == doubts_before ? Fit::yes : Fit::perhaps;
  }

  Fit matches(std::string_view pattern, std::string_view text) {
    const auto found = schema_.patterns.find(pattern);
    if (found != schema_.patterns.end()) return RE2::PartialMatch(text, found->second) ? Fit::yes : Fit::no;
    ++doubts_;
    return Fit::perhaps;
  }

  static Finding check_value(const Rules& rules, const Value& input) {
    const auto is_input = [&](const Value& allowed) { return same_value(allowed, input); };
    if (const Value* type = rules.if_contains("type"); type != nullptr && !has_type(input, *type)) {
      return must("be of type " + serialize(*type));
    }
    if (const Value* only = rules.if_contains("const"); only != nullptr && !is_input(*only)) {
      return must(fmt::format("be {:.200}", serialize(*only)));
    }
    if (const auto* choices = array_in(rules, "enum");
        choices != nullptr && std::ranges::none_of(*choices, is_input)) {
      return must(fmt::format("be one of {:.200}", serialize(*choices)));
    }
    return {};
  }

  Finding check_string(const Rules& rules, std::string_view text) {
    const Value* pattern = rules.if_contains("pattern");
    if (pattern != nullptr && pattern->is_string() && matches(pattern->get_string(), text) == Fit::no) {
      return must(fmt::format("match {:.200}", serialize(*pattern)));
    }
    const auto characters = std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
    return check_count(rules, characters, "Length", "characters");
  }

  Finding check_array(const Rules& rules, const boost::json::array& items) {
    if (auto finding = check_count(rules, items.size(), "Items", "items")) return finding;
    // Draft 7 wrote prefixItems as `items`, and `items` as additionalItems.
    const auto* old_prefix = array_in(rules, "items");
    const auto* prefix = old_prefix != nullptr ? old_prefix : array_in(rules, "prefixItems");
    const Value* rest = rules.if_contains(old_prefix != nullptr ? "additionalItems" : "items");
    for (std::size_t index = 0; index < items.size(); ++index) {
      const Value* schema = prefix != nullptr && index < prefix->size() ? &(*prefix)[index] : rest;
      if (auto finding = schema != nullptr ? check(*schema, items[index]) : Finding{})
        return inside(std::to_string(index), finding);
    }

    if (const Value* wanted = rules.if_contains("contains")) {
      const std::size_t doubts_before = doubts_;
      const auto count =
          std::ranges::count_if(items, [&](const Value& item) { return !check(*wanted, item); });
      if (count == 0 && !rules.contains("minContains")) return must("have an item that fits `contains`");
      if (auto finding = check_count(rules, count, "Contains", "items that fit `contains`");
          finding && doubts_ == doubts_before)
        return finding;
    }
    if (const Value* unique = rules.if_contains("uniqueItems"); unique != nullptr && *unique == true) {
      std::unordered_set<std::string> seen;
      for (const Value& item : items) {
        if (!seen.insert(serialize(item)).second) return must("not repeat an item");
      }
    }
    return {};
  }

  Finding check_object(const Rules& rules, const Value& input) {
    const Rules& members = input.get_object();
    if (auto finding = check_count(rules, members.size(), "Properties", "members")) return finding;
    if (auto finding = rules.contains("required") ? check_present(members, rules.at("required")) : Finding{})
      return finding;
    for (const auto& [name, member] : members) {
      if (auto finding = check_member(rules, name, member)) return inside(name, finding);
    }
    for (const char* keyword : {"dependencies", "dependentRequired", "dependentSchemas"}) {
      const Rules* dependents = object_in(rules, keyword);
      if (dependents == nullptr) continue;
      for (const auto& [name, needs] : *dependents) {
        if (!members.contains(name)) continue;
        if (auto finding = needs.is_array() ? check_present(members, needs) : check(needs, input))
          return finding;
      }
    }
    return {};
  }

  Finding check_member(const Rules& rules, std::string_view name, const Value& member) {
    if (rules.contains("propertyNames") && check(rules.at("propertyNames"), Value(name)))
      return must("have another name");
    const Rules* properties = object_in(rules, "properties");
    bool described = properties != nullptr && properties->contains(name);
    if (auto finding = described ? check(properties->at(name), member) : Finding{}) return finding;
    if (const Rules* patterns = object_in(rules, "patternProperties")) {
      for (const auto& [pattern, schema] : *patterns) {
        const Fit match = matches(pattern, name);
        described |= match != Fit::no;
        if (auto finding = match == Fit::yes ? check(schema, member) : Finding{}) return finding;
      }
    }
    const Value* others = rules.if_contains("additionalProperties");
    return described || others == nullptr ? Finding{} : check(*others, member);
  }

  // Only pointers into the schema itself are followed; nothing is ever fetched.
  Finding check_reference(const Rules& rules, const Value& input) {
    const Value* reference = rules.if_contains("$ref");
    if (reference == nullptr || !reference->is_string()) return {};
    const std::string_view text = reference->get_string();
    boost::json::error_code error;
    const Value* target = text.starts_with('#') ? schema_.root.find_pointer(text.substr(1), error) : nullptr;
    const std::pair visit{target, &input};
    if (target == nullptr || std::ranges::find(visits_, visit) != visits_.end()) {
      ++doubts_;
      return {};
    }
    visits_.push_back(visit);
    Finding finding = check(*target, input);
    visits_.pop_back();
    return finding;
  }

  Finding check_combinations(const Rules& rules, const Value& input) {
    if (const auto* all = array_in(rules, "allOf")) {
      for (const Value& schema : *all) {
        if (auto finding = check(schema, input)) return finding;
      }
    }
    const auto allows = [&](const Value& schema) { return !check(schema, input); };
    if (const auto* any = array_in(rules, "anyOf"); any != nullptr && std::ranges::none_of(*any, allows)) {
      return must("fit one of the forms under `anyOf`");
    }
    if (const auto* one = array_in(rules, "oneOf")) {
      std::array<int, 3> fits{};
      for (const Value& schema : *one) ++fits.at(static_cast<std::size_t>(fit(schema, input)));
      const auto [no, perhaps, yes] = fits;
      if (yes > 1 || yes + perhaps == 0) return must("fit exactly one of the forms under `oneOf`");
    }
    if (rules.contains("not") && fit(rules.at("not"), input) == Fit::yes)
      return must("not fit the form under `not`");

    const Fit condition = rules.contains("if") ? fit(rules.at("if"), input) : Fit::perhaps;
    const Value* branch = rules.if_contains(condition == Fit::yes ? "then" : "else");
    return condition == Fit::perhaps || branch == nullptr ? Finding{} : check(*branch, input);
  }

  const Schema::Compiled& schema_;
  std::size_t steps_ = 0, nesting_ = 0, doubts_ = 0;
  std::vector<std::pair<const Value*, const Value*>>
      visits_;  // References being followed, so that a loop ends.
};

}  // namespace

std::optional<std::string> find_violation(const Schema::Compiled& schema, const Value& input) try {
  const Finding finding = Checker{schema}.check(schema.root, input);
  if (!finding) return std::nullopt;
  return fmt::format("{} {}", finding->path.empty() ? "it" : finding->path, finding->reason);
} catch (const TooComplex&) {
  return "it is too large or too deeply nested to check";
}

}  // namespace weir
