#pragma once

#include <mutex>
#include <unordered_map>

#include "jobs/ledger.hpp"

namespace weir {

// Holds `limits.owner_bytes`. Each look at an owner's total grants this replica a small allowance, so that
// most writes need no look, and the limit is overrun by at most that much a replica. Any loop may use it.
class OwnerSpace {
 public:
  OwnerSpace(Store& store, Ledger& ledger) : store_{store}, ledger_{ledger} {}

  Task<bool> has_room(const User& user, std::size_t bytes, SizeLimit limit);
  // Erases the owner's oldest ended jobs until the bytes fit; throws a 429 if they still do not.
  Task<> make_room(const User& user, std::size_t bytes, SizeLimit limit);

 private:
  struct Allowance {
    std::size_t bytes = 0, limit = 0;
    Instant expires;
  };

  bool spend_allowance(const std::string& owner, std::size_t bytes, std::size_t limit);
  void grant(const std::string& owner, Allowance allowance);
  Task<bool> erase_oldest(const User& user);

  Store& store_;
  Ledger& ledger_;
  std::mutex mutex_;
  std::unordered_map<std::string, Allowance> allowances_;
};

}  // namespace weir
