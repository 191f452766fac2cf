#include "server/admission/stream_slots.hpp"

#include <fmt/format.h>

namespace weir {
namespace {

Problem too_many_streams(std::string_view kind, std::int64_t limit, Duration retry_after) {
  return refuse({.limit = fmt::format("limits.streams_per_{}", kind),
                 .detail = fmt::format("this {} already has {} streams open", kind, limit),
                 .hint = "Too many live views are open. Close one, or poll for updates.",
                 .retry_after = retry_after});
}

}  // namespace

StreamSlots::Slot& StreamSlots::Slot::operator=(Slot&& other) noexcept {
  std::swap(slots_, other.slots_);
  counts_.swap(other.counts_);
  return *this;
}

StreamSlots::Slot::~Slot() {
  if (counts_.empty()) return;
  if (slots_->home_.is_current()) {
    slots_->give_back(counts_);
  } else {
    slots_->home_.post([slots = slots_, counts = std::move(counts_)] { slots->give_back(counts); });
  }
}

Task<StreamSlots::Slot> StreamSlots::acquire_at_home(Owner owner) {
  const auto settings = settings_.get();
  const Limits& limits = settings->limits_for(owner.user.tenant);
  Slot slot;
  slot.slots_ = this;
  co_await count_in(slot, "user", owner.user.key(), limits.streams_per_user);
  if (!owner.session.empty()) {
    co_await count_in(slot, "session", join_key(owner.user.key(), owner.session), limits.streams_per_session);
  }
  if (!owner.ip.empty()) co_await count_in(slot, "ip", owner.ip, limits.streams_per_ip);
  if (!owner.user.tenant.empty())
    co_await count_in(slot, "tenant", owner.user.tenant, limits.streams_per_tenant);
  co_return slot;
}

// The store shows each writer the presence set as it then stands, so of many that race, just the first few
// fit.
Task<> StreamSlots::count_in(Slot& slot, std::string_view kind, std::string name, CountLimit limit) {
  if (!limit) co_return;
  const Duration retry_after = settings_.get()->streams.poll_interval;
  const std::string presence_set = join_key("streams", kind, name);
  const auto known = counts_.find(presence_set);
  if ((known == counts_.end() ? 0 : known->second.streams) >= *limit) {
    throw too_many_streams(kind, *limit, retry_after);
  }

  const auto count = counts_.try_emplace(presence_set).first;
  const std::int64_t here = ++count->second.streams;
  slot.counts_.push_back(count);
  auto members = co_await publish(presence_set, here);
  const auto total = [&] {
    std::int64_t sum = here;
    for (const Document& member : members) {
      if (member.key != replica_) sum += parse_number<std::int64_t>(member.value).value_or(0);
    }
    return sum;
  };
  if (total() <= *limit) co_return;

  const auto alive = co_await live_();
  std::erase_if(members, [&](const Document& member) { return !alive.contains(member.key); });
  if (total() > *limit) throw too_many_streams(kind, *limit, retry_after);
}

Task<std::vector<Document>> StreamSlots::publish(const std::string& presence_set, std::int64_t streams) {
  // No stream outlasts this, so the member of a replica that died needs no one to take it down.
  const StreamSettings limits = settings_.get()->streams;
  const Time now = store_.now();
  const Time expires = now + limits.max_age * 2 + limits.stall_timeout;
  return store_.presence(presence_set,
                         Document{replica_, streams > 0 ? std::to_string(streams) : "", expires}, now);
}

void StreamSlots::give_back(const std::vector<Counts::iterator>& counts) {
  for (const auto count : counts) {
    --count->second.streams;
    if (!std::exchange(count->second.unpublished, true)) releases_.start(publish_until_stored(count));
  }
}

// A release that the store missed would hold a slot for nobody.
Task<> StreamSlots::publish_until_stored(Counts::iterator count) {
  for (std::optional<std::int64_t> published; published != count->second.streams;) {
    try {
      published = count->second.streams;
      co_await publish(count->first, *published);
    } catch (const Problem&) {
      published.reset();
    }
    if (!published && !co_await releases_.sleep_for(1s)) break;
  }
  count->second.unpublished = false;
  if (count->second.streams == 0) counts_.erase(count);
}

}  // namespace weir
