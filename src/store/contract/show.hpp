#pragma once

#include "store/store.hpp"

// The store's requests and answers as text. Fields come in the order of their declarations.
namespace weir::contract {

std::string show(std::string_view bytes);
std::string show(Time time);
std::string show(const User& user);
std::string show(const Cursor& cursor);
std::string show(const Epoch& epoch);
std::string show(const Bounds& bounds);
std::string show(const Adjustment& adjustment);
std::string show(const StoredProgress& progress);
std::string show(const Entry& entry);
std::string show(const Blob& blob);
std::string show(const JobState& state);
std::string show(const JobWrite& write);
std::string show(const IndexEntry& entry);
std::string show(const IndexKey& key);
std::string show(const IndexCondition& condition);
std::string show(const CounterChange& change);
std::string show(const QueuePlace& place);
std::string show(const Commit& commit);
std::string show(const Scan& scan);
std::string show(const Lane& lane);
std::string show(const Ceiling& ceiling);
std::string show(const Document& document);

std::string show(std::integral auto number) { return std::to_string(number); }

template <typename Value>
std::string show(const std::optional<Value>& value) {
  return value ? show(*value) : "none";
}

template <typename Value>
std::string show(const std::pair<const std::string, Value>& member) {
  return show(member.first) + ": " + show(member.second);
}

template <std::ranges::range Range>
  requires(!std::convertible_to<Range, std::string_view>)
std::string show(const Range& values) {
  std::string text;
  for (const auto& value : values) text.append(text.empty() ? "" : ", ").append(show(value));
  return '[' + text + ']';
}

std::string in_brackets(std::initializer_list<std::string> fields);
std::string show_all(const auto&... fields) { return in_brackets({show(fields)...}); }

}  // namespace weir::contract
