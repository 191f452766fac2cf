#pragma once

#include <unordered_map>

#include "store/postgres/news.hpp"
#include "store/postgres/pool.hpp"
#include "store/postgres/snapshot.hpp"

namespace weir::postgres {

// Tells the listener of every batch, in each partition's order. A batch leaves its news in the table `feed`,
// in its own transaction, and each replica reads what is new there. A replica's own batches need no reading:
// they read the feed once they hold their locks, and so nothing can come between that and their own news.
class Feed {
 public:
  // The table keeps a batch's news for this long.
  static constexpr Duration retention = 10s;

  // One reading of the table, from the moment that it is asked for.
  class Reading {
   public:
    explicit Reading(Feed& feed);
    Reading(const Reading&) = delete;
    ~Reading();

    [[nodiscard]] Statement statement() const;
    // `own_xid` is that of the transaction in which it was read, if that has one.
    void take(const Rows& rows, std::optional<std::int64_t> own_xid) const {
      feed_.take(*this, rows, own_xid);
    }

   private:
    friend class Feed;
    Feed& feed_;
    std::uint64_t number_;
    Instant asked_at_ = steady_now();
  };

  Feed(Pool& pool, const Listener& listener) : pool_{pool}, listener_{listener} {}

  Task<> read();

  // Before a batch of this replica's commits, and after it is known to have.
  void expect(std::int64_t xid, News news) { own_[xid] = std::move(news); }
  void committed(std::int64_t xid);

  Task<> watch(User user);
  void unwatch(const User& user);

 private:
  struct Bucket {
    std::size_t users = 0;
    std::uint64_t last_without = 0;  // The last reading that did not ask for it.
  };

  void take(const Reading& reading, const Rows& rows, std::optional<std::int64_t> own_xid);
  void tell(const News& news) const;
  void tell_of_loss() const;
  void flip(std::size_t bucket);

  Pool& pool_;
  const Listener& listener_;
  std::optional<std::int64_t> term_;
  Snapshot seen_{
      std::numeric_limits<std::int64_t>::max()};  // At first, all that came before is of no interest.
  Instant read_at_;
  std::uint64_t losses_ = 0;
  std::map<std::int64_t, News> own_;  // Each is emptied once it is told, and kept until it has been seen.

  std::unordered_map<User, std::size_t, UserHash> watches_;
  std::unordered_map<std::size_t, Bucket> buckets_;
  std::string wanted_buckets_ =
      std::string(1, '\1') + std::string(bucket_count / 8 - 1, '\0');  // A bit for each.
  std::uint64_t last_reading_ = 0, first_to_trust_ = 0;
  std::set<std::uint64_t> readings_;  // Those under way.
  ConditionVariable reading_ended_;
};

}  // namespace weir::postgres
