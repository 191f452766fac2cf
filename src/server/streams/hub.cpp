#include "server/streams/hub.hpp"

#include <algorithm>
#include <set>

#include <boost/smart_ptr/make_local_shared.hpp>

#include "platform/runtime/world.hpp"
#include "server/streams/reader.hpp"

namespace weir {

void HintRouter::changed(const std::shared_ptr<const Change>& change) {
  std::unique_lock lock{mutex_};
  const auto routes = routes_.find(change->user.hash());
  if (routes == routes_.end()) return;
  boost::container::small_vector<std::pair<Loop*, Hub*>, 1> to_wake;
  for (Hub* hub : routes->second) {
    auto& [loop, hints] = destinations_.at(hub);
    if (hints.empty()) to_wake.emplace_back(loop, hub);
    hints.push_back({change, steady_now()});
  }
  lock.unlock();  // A loop that wakes needs it at once.
  for (const auto& [loop, hub] : to_wake) loop->post([this, hub] { deliver(*hub); });
}

void HintRouter::deliver(Hub& hub) {
  std::unique_lock lock{mutex_};
  const std::vector<Hint> hints = std::exchange(destinations_.at(&hub).hints, {});
  lock.unlock();
  for (const auto& [change, heard] : hints) hub.apply(change, heard);
}

void HintRouter::missed(const std::optional<User>& user) {
  const std::scoped_lock lock{mutex_};
  std::set<Hub*> told;
  for (auto [routes, end] = user ? routes_.equal_range(user->hash())
                                 : std::pair{routes_.begin(), routes_.end()};
       routes != end; ++routes) {
    for (Hub* hub : routes->second) {
      if (told.insert(hub).second) destinations_.at(hub).loop->post([hub, user] { hub->distrust(user); });
    }
  }
}

void HintRouter::add(const User& user, Hub& hub) {
  const std::scoped_lock lock{mutex_};
  destinations_[&hub].loop = &Loop::current();
  routes_[user.hash()].push_back(&hub);
}

void HintRouter::remove(const User& user, const Hub& hub) {
  const std::scoped_lock lock{mutex_};
  const auto found = routes_.find(user.hash());
  Routes& routes = found->second;
  routes.erase(std::ranges::find(routes, &hub));
  if (routes.empty()) routes_.erase(found);
}

Hub::Feed& Hub::join(const User& user, const JobId& job, Reader& reader) {
  const auto [topic, is_new] = topics_.try_emplace(user);
  if (is_new) router_.add(user, *this);
  Feed& feed = topic->second.feeds[job];
  feed.readers.push_back(&reader);
  return feed;
}

void Hub::leave(const User& user, const JobId& job, Reader& reader) {
  const auto topic = topics_.find(user);
  auto& feeds = topic->second.feeds;
  const auto feed = feeds.find(job);
  std::erase(feed->second.readers, &reader);
  if (!feed->second.readers.empty()) return;

  trim(feed->second, 0);
  feeds.erase(feed);
  if (!feeds.empty()) return;

  router_.remove(user, *this);
  topics_.erase(topic);
}

void Hub::wake_all() {
  for (Signal* sender : blocked_senders) sender->notify();
  for (const auto& [user, topic] : topics_) {
    for (const auto& [job, feed] : topic.feeds) {
      for (Reader* reader : feed.readers) reader->on_news();
    }
  }
}

void Hub::drop_tails() {
  for (auto topic = topics_.begin(); tail_bytes_ > 0 && topic != topics_.end(); ++topic) {
    for (auto& [job, feed] : topic->second.feeds) trim(feed, 0);
  }
}

void Hub::apply(const std::shared_ptr<const Change>& shared, Instant hinted) {
  const Change& change = *shared;
  const auto found = topics_.find(change.user);
  if (found == topics_.end()) return;
  Topic& topic = found->second;
  const bool follows_on =
      change.before == topic.head.value_or(change.before) && change.head.epoch == change.before.epoch;
  if (!follows_on) distrust(topic);
  // With no earlier hint to go by, some may have been lost just before this one.
  for (auto feed = topic.feeds.begin(); !topic.head && feed != topic.feeds.end(); ++feed)
    feed->second.from = change.before.seq;
  topic.head = change.head;
  if (tail_bytes_ > max_total_bytes) drop_tails();

  const auto of_user = topic.feeds.find({});
  const auto of_job = change.job.empty() ? topic.feeds.end() : topic.feeds.find(change.job);
  if (of_user == topic.feeds.end() && of_job == topic.feeds.end()) return;

  Runs runs;
  runs.reserve(change.entries.size());
  for (const Entry& entry : change.entries)
    runs.push_back(boost::make_local_shared<LazyRun>(std::shared_ptr<const Entry>{shared, &entry}));
  const ProgressRef progress = change.progress ? render(*change.progress) : nullptr;
  for (const auto& feed : {of_user, of_job}) {
    if (feed == topic.feeds.end()) continue;
    extend(feed->second, change, runs);
    for (Reader* reader : feed->second.readers) {
      if (progress) reader->on_progress(progress, change.head);
      reader->on_news(hinted);
    }
  }
}

void Hub::extend(Feed& feed, const Change& change, const Runs& runs) {
  if (change.head.seq == change.before.seq) return;
  if (runs.empty()) {  // Too much to carry: readers must fetch it.
    trim(feed, 0);
    feed.from = change.head.seq;
    return;
  }
  drop_what_all_have_read(feed);
  if (feed.bytes > max_feed_bytes) trim(feed, max_feed_bytes / 2);
  for (const auto& run : runs) {
    feed.tail.push_back(run);
    feed.bytes += run->bytes;
    tail_bytes_ += run->bytes;
  }
}

// Memory that is used again at once is still in the cache.
void Hub::drop_what_all_have_read(Feed& feed) {
  if (feed.tail.empty()) return;
  const std::uint64_t last = feed.tail.back()->last.seq;
  const auto has_read_all = [last](const Reader* reader) { return reader->position().seq >= last; };
  if (!std::ranges::all_of(feed.readers, has_read_all)) return;
  feed.from = last;
  tail_bytes_ -= std::exchange(feed.bytes, 0);
  feed.tail.clear();
}

void Hub::trim(Feed& feed, std::size_t max_bytes) {
  auto kept = feed.tail.begin();
  for (; feed.bytes > max_bytes; ++kept) {
    feed.from = (*kept)->last.seq;
    feed.bytes -= (*kept)->bytes;
    tail_bytes_ -= (*kept)->bytes;
  }
  feed.tail.erase(feed.tail.begin(), kept);
  if (feed.tail.empty()) feed.tail.shrink_to_fit();
}

void Hub::distrust(const std::optional<User>& user) {
  for (auto [topic, end] = user ? topics_.equal_range(*user) : std::pair{topics_.begin(), topics_.end()};
       topic != end; ++topic) {
    distrust(topic->second);
  }
}

void Hub::distrust(Topic& topic) {
  topic.head.reset();
  for (auto& [job, feed] : topic.feeds) {
    trim(feed, 0);
    feed.from = 0;
    for (Reader* reader : feed.readers) reader->on_missed();
  }
}

}  // namespace weir
