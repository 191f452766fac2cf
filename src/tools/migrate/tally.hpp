#pragma once

#include <array>

#include "store/transfer.hpp"

namespace weir::migrate {

// How many rows of each kind a store has, and a checksum of them that does not depend on their order.
// Turns count only by how far they lie from the first.
class Tally {
 public:
  void add(const transfer::Row& row);

  [[nodiscard]] std::uint64_t rows() const;
  // The lowest that a group has in the queue.
  [[nodiscard]] std::int64_t first_turn() const { return first_turn_.value_or(0); }
  // "3 jobs, 20 events and 1 document".
  [[nodiscard]] std::string summary() const;
  // The kinds of row in which the two differ: "jobs, counters". Empty if there is none.
  [[nodiscard]] std::string differences(const Tally& other) const;

 private:
  struct Kind {
    std::uint64_t rows = 0, checksum = 0;
    bool operator==(const Kind&) const = default;
  };

  [[nodiscard]] std::uint64_t checksum_of_turns() const;

  std::array<Kind, std::variant_size_v<transfer::Row>> kinds_{};
  std::uint64_t events_ = 0;
  std::optional<std::int64_t> first_turn_;
  std::uint64_t groups_ = 0, groups_by_turn_ = 0;  // Sums of their checksums, and of each times its turn.
};

// About how many bytes the row holds.
std::size_t size_of(const transfer::Row& row);

}  // namespace weir::migrate
