#include "store/postgres/feed.hpp"

namespace weir::postgres {
namespace {

// A replica that is further behind than this tells its readers to read for themselves.
constexpr std::size_t max_feed_bytes = 16 << 20;

}  // namespace

Feed::Reading::Reading(Feed& feed) : feed_{feed}, number_{++feed.last_reading_} {
  feed_.readings_.insert(number_);
}

Feed::Reading::~Reading() {
  feed_.readings_.erase(number_);
  feed_.reading_ended_.notify_all();
}

Statement Feed::Reading::statement() const {
  Columns<Int> own;
  for (const auto& [xid, news] : feed_.own_) own.add(xid);
  const Bytes wanted = feed_.wanted_buckets_;
  return Statement::call("read_feed", feed_.seen_.first_unseen, feed_.seen_.also_unseen_column(), own, wanted,
                         max_feed_bytes);
}

Task<> Feed::read() {
  const Reading reading{*this};
  reading.take(co_await pool_.run(reading.statement()), std::nullopt);
}

void Feed::take(const Reading& reading, const Rows& rows, std::optional<std::int64_t> own_xid) {
  // It was asked for with the ids of another history.
  if (reading.number_ < first_to_trust_) return;
  Snapshot snapshot = Snapshot::parse(rows.front().view(1));
  // A snapshot leaves its own transaction out of those that are running.
  if (own_xid && *own_xid < snapshot.first_unseen) snapshot.also_unseen.insert(*own_xid);

  const bool is_first = !term_;
  const std::int64_t term = rows.front().number(0);
  if (std::exchange(term_, term) != term) {
    seen_ = std::move(snapshot);
    own_.clear();
    first_to_trust_ = last_reading_ + 1;
    read_at_ = reading.asked_at_;
    losses_ = pool_.losses();
    if (!is_first) tell_of_loss();
    return;
  }

  // A crash empties the table, and need not change the term.
  bool has_missed =
      std::exchange(losses_, pool_.losses()) != pool_.losses() || steady_now() - read_at_ > retention / 2;
  for (const Row row : rows.from(1)) {
    has_missed |= row.is_null(0);
    if (row.is_null(0) || seen_.has_seen(row.number(0))) continue;
    if (own_.contains(row.number(0))) {
      committed(row.number(0));
    } else {
      tell(News::decode(row.view(1)));
    }
  }
  seen_.merge(snapshot);
  read_at_ = std::max(read_at_, reading.asked_at_);
  std::erase_if(own_, [&](const auto& batch) { return seen_.has_seen(batch.first); });
  if (has_missed) tell_of_loss();
}

void Feed::committed(std::int64_t xid) {
  if (const auto found = own_.find(xid); found != own_.end()) tell(std::exchange(found->second, {}));
}

void Feed::tell(const News& news) const {
  for (const auto& change : news.changes) {
    if (listener_.changed && watches_.contains(change->user)) listener_.changed(change);
  }
  for (const std::string& message : news.broadcasts) {
    if (listener_.broadcast) listener_.broadcast(message);
  }
  if (news.work_ready && listener_.work_ready) listener_.work_ready();
}

void Feed::tell_of_loss() const {
  if (listener_.missed) listener_.missed(std::nullopt);
  if (listener_.work_ready) listener_.work_ready();
}

Task<> Feed::watch(User user) {
  const std::size_t index = bucket_of(user);
  Bucket& bucket = buckets_[index];
  if (++watches_[std::move(user)] == 1 && ++bucket.users == 1) {
    flip(index);
    bucket.last_without = last_reading_;
  }
  // A reading that was asked for without the bucket may yet see a write that comes after this call.
  for (const std::uint64_t last = bucket.last_without; !readings_.empty() && *readings_.begin() <= last;)
    co_await reading_ended_.wait();
}

void Feed::unwatch(const User& user) {
  const auto found = watches_.find(user);
  if (found == watches_.end() || --found->second > 0) return;
  watches_.erase(found);
  const std::size_t index = bucket_of(user);
  if (--buckets_.at(index).users > 0) return;
  buckets_.erase(index);
  flip(index);
}

// As get_bit() counts them.
void Feed::flip(std::size_t bucket) {
  char& byte = wanted_buckets_[bucket / 8];
  byte = static_cast<char>(byte ^ (1 << (bucket % 8)));
}

}  // namespace weir::postgres
