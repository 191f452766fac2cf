#pragma once

#include <map>

#include "rules/rate.hpp"
#include "store/catalogue.hpp"

namespace weir {

// What limits are held to, and who holds a share of one.
class Counters {
 public:
  virtual ~Counters() = default;

  // These two read what commits have counted.
  virtual Task<std::int64_t> counter(std::size_t partition, std::string name) = 0;
  virtual Task<std::map<std::string, std::int64_t>> totals() = 0;

  // An engine that serves one process may keep the rest in memory, and none of it is refused because the
  // store is full.

  // Adjusts a number that stands alone, if it lies where it must, and gives it as it was found. A new one is
  // 0, and one that this changes may be forgotten once it `expires`.
  virtual Task<std::int64_t> adjust(std::string name, Adjustment adjustment, Time expires, Time now) = 0;
  // Puts a member, which must expire, in a presence set; an empty value takes it out. Returns all that is
  // then there, ordered by key. Without a member it only looks. A loop's puts take effect in the order of its
  // calls.
  virtual Task<std::vector<Document>> presence(std::string presence_set, std::optional<Document> member,
                                               Time now) = 0;

  // A rate that is paid up is as good as a new one.
  Task<Verdict> charge_rate(std::string rate, Charge cost, Time now) {
    const auto found = co_await adjust(std::move(rate), cost.at(now), now + cost.burst + cost.cost, now);
    co_return charge(as_time(found), cost, now);
  }
};

}  // namespace weir
