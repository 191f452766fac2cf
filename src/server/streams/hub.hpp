#pragma once

#include <list>
#include <mutex>

#include <boost/container/map.hpp>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_map.hpp>

#include "server/admission/condition.hpp"
#include "server/admission/delivery_tally.hpp"
#include "server/config/live_settings.hpp"
#include "server/streams/chunk_cache.hpp"
#include "server/streams/rendering.hpp"
#include "server/streams/stream_metrics.hpp"

namespace weir {

class Hub;
class Reader;

// Carries the store's hints, which come on any thread, to the hubs that have readers for them.
class HintRouter {
 public:
  void changed(const std::shared_ptr<const Change>& change);
  void missed(const std::optional<User>& user);

 private:
  friend class Hub;
  using Routes = boost::container::small_vector<Hub*, 1>;
  struct Hint {
    std::shared_ptr<const Change> change;
    Instant heard;
  };
  // Hints that come together cross to a hub's loop together.
  struct Destination {
    Loop* loop = nullptr;
    std::vector<Hint> hints;
  };
  void deliver(Hub& hub);
  // On the hub's loop.
  void add(const User& user, Hub& hub);
  void remove(const User& user, const Hub& hub);

  std::mutex mutex_;
  // By the user's hash, which is smaller. A hub ignores a hint for a user that it has no readers of.
  boost::unordered_flat_map<std::size_t, Routes> routes_;
  boost::unordered_flat_map<const Hub*, Destination> destinations_;
};

// The readers of one loop, and the newest events of what they read. A reader that keeps up takes those from
// here; one that does not goes to the store. So the hub holds nothing on any one reader's behalf.
class Hub {
 public:
  static constexpr std::size_t max_feed_bytes = 256 * kibibyte, max_total_bytes = 16 * mebibyte;
  static constexpr std::size_t max_store_reads = 32;

  using Runs = std::vector<boost::local_shared_ptr<LazyRun>>;

  // The readers of one job, or of all a user's.
  struct Feed {
    std::vector<Reader*> readers;
    // Every event of theirs past `from` that has been hinted since the feed began.
    Runs tail;
    std::uint64_t from = 0;
    std::size_t bytes = 0;
  };

  Hub(Store& store, const LiveSettings& settings, const Condition& condition, StreamMetrics& metrics,
      HintRouter& router)
      : store{store}, settings{settings}, condition{condition}, metrics{metrics}, router_{router} {}

  // `job` is empty for all the user's.
  Feed& join(const User& user, const JobId& job, Reader& reader);
  void leave(const User& user, const JobId& job, Reader& reader);

  // Lets go of the feed's tail if every reader is past it.
  void drop_what_all_have_read(Feed& feed);
  // The replica's condition has changed, which any reader or blocked sender may have to act on.
  void wake_all();
  // Lets go of the tails. Call it now and then, so that quiet feeds hold nothing.
  void drop_tails();

  Store& store;
  const LiveSettings& settings;
  const Condition& condition;
  StreamMetrics& metrics;
  TaskGroup tasks;  // Streams, which outlive the requests that opened them.
  Semaphore store_reads{max_store_reads};
  ChunkCache chunks{store, store_reads};
  DeliveryTally delivered;
  std::list<Signal*> blocked_senders;

 private:
  friend class HintRouter;
  struct Topic {
    std::optional<Cursor> head;                // As of the last hint.
    boost::container::map<JobId, Feed> feeds;  // Smaller than the standard one.
  };

  void apply(const std::shared_ptr<const Change>& shared, Instant hinted);
  void distrust(const std::optional<User>& user);
  void distrust(Topic& topic);
  void extend(Feed& feed, const Change& change, const Runs& runs);
  void trim(Feed& feed, std::size_t max_bytes);

  HintRouter& router_;
  boost::unordered_map<User, Topic, UserHash> topics_;
  std::size_t tail_bytes_ = 0;
};

}  // namespace weir
