#pragma once

#include <map>
#include <unordered_map>

#include "rules/cursor.hpp"
#include "rules/user.hpp"
#include "store/postgres/pipeline.hpp"

// Small values that commits change. A key is a letter for the kind, a byte for the partition, and a name.
namespace weir::postgres {

// A counter is a register's number. The others are its data, which is empty when there is nothing to keep.
struct Log {
  LogBounds bounds;
  std::int64_t term = 0;  // That in which its newest epoch began.

  static std::string key(const User& user);
  static Log decode(std::string_view data);
  [[nodiscard]] std::string encode() const;
};

// A partition's counters that are in the totals, together so that reading all is cheap.
struct Totals {
  std::map<std::string, std::int64_t> counts;

  static std::string key(std::size_t partition);
  static Totals decode(std::string_view data);
  [[nodiscard]] std::string encode() const;
};

// A group of the queue.
struct Group {
  std::int64_t turn = 0;
  std::map<std::string, std::int64_t> jobs;  // How many it has under each path that holds it.

  static std::string key(std::size_t partition, std::string_view name);
  static Group decode(std::string_view data);
  [[nodiscard]] std::string encode() const;
};

std::string counter_key(std::size_t partition, std::string_view name);

// The registers that a batch names: as they were found, and then as it leaves them.
class Registers {
 public:
  struct Value {
    std::int64_t number = 0;
    std::string data;
    bool operator==(const Value&) const = default;
  };

  void want(std::string key) { registers_.try_emplace(std::move(key)); }
  void look_up(Pipeline& pipeline);

  Value& operator[](const std::string& key) { return registers_.at(key).value; }
  void store(Pipeline& pipeline) const;

 private:
  struct Register {
    std::optional<Place> place;
    Value found, value;
  };
  std::unordered_map<std::string, Register> registers_;
};

// Registers of one kind, each decoded once.
template <typename Kind>
class Decoded {
 public:
  explicit Decoded(Registers& registers) : registers_{registers} {}

  Kind& operator[](const std::string& key) {
    const auto found = values_.find(key);
    return found != values_.end() ? found->second : values_[key] = Kind::decode(registers_[key].data);
  }

  void encode() {
    for (const auto& [key, value] : values_) registers_[key].data = value.encode();
  }

 private:
  Registers& registers_;
  std::unordered_map<std::string, Kind> values_;
};

}  // namespace weir::postgres
