#include "server/streams/reader.hpp"

#include <algorithm>

#include "platform/runtime/world.hpp"
#include "rules/job_json.hpp"
#include "rules/redaction.hpp"
#include "server/admission/progress_settings.hpp"
#include "server/streams/stream_metrics.hpp"
#include "store/layout/jobs.hpp"

namespace weir {
namespace {

// Past this, hints for further jobs are not held, and the reader gets their progress from the store.
constexpr std::size_t max_hinted_jobs = 1024;
constexpr std::size_t snapshots_at_once = 4;
// What an encoding may add to an event.
constexpr std::size_t framing_bytes = 96;

}  // namespace

// What one call of next() has gathered.
struct Reader::Batch {
  Deliveries events;
  std::size_t max_events, bytes_left;

  [[nodiscard]] std::size_t places() const { return max_events - std::min(max_events, events.size()); }
  [[nodiscard]] bool fits(const Event& event, std::size_t count) const {
    return events.empty() || (places() >= count && event.json.size() + framing_bytes <= bytes_left);
  }
  void add(Delivered delivered) {
    const Event& event = *delivered.event;
    bytes_left -= event.is_large ? bytes_left : std::min(bytes_left, event.json.size() + framing_bytes);
    events.push_back(std::move(delivered));
  }
};

std::shared_ptr<const ReadOrigin> ReadOrigin::of(std::string session, std::string traceparent) {
  if (session.empty() && traceparent.empty()) return nullptr;
  return std::make_shared<const ReadOrigin>(std::move(session), std::move(traceparent));
}

Reader::Reader(Hub& hub, ReadSpec spec)
    : hub_{hub}, spec_{std::move(spec)}, position_{spec_.after.value_or(Cursor{})} {}

Reader::~Reader() {
  if (feed_ == nullptr) return;
  hub_.leave(spec_.user, spec_.job, *this);
  hub_.store.unwatch(spec_.user);
}

Task<> Reader::open() {
  // Hints must be flowing before the first read, or a write between the two would be missed.
  if (spec_.stay != ReadSpec::Stay::once && feed_ == nullptr) {
    co_await hub_.store.watch(spec_.user);
    feed_ = &hub_.join(spec_.user, spec_.job, *this);
  }
  if (spec_.after) co_return;
  position_ = (co_await hub_.store.read({.user = spec_.user})).log.head_cursor();
  if (spec_.filter.passes(EventType::snapshot)) {
    snapshots_ = std::make_unique<Scan>(Scan{.index_name = indexes::unfinished_of(spec_.user),
                                             .partition = partition_of(spec_.user),
                                             .limit = snapshots_at_once});
  }
}

Task<Deliveries> Reader::next(std::size_t max_events) {
  Batch batch{{}, max_events, hub_.settings.get()->limits_for(spec_.user.tenant).stream_buffer};
  const Instant lag_starts = std::exchange(lag_starts_, not_waiting);
  const bool had_news = has_news();
  if (snapshots_) {
    co_await take_snapshots(batch);
  } else if (!done_) {
    news_ = false;
    if (must_read_ || feed_ == nullptr || position_.seq < feed_->from) {
      co_await take_from_store(batch);
    } else {
      take_from_tail(batch);
    }
    if (!done_) take_held(batch);
    first_ = false;
  }
  if (lag_starts != not_waiting && had_news && !batch.events.empty()) {
    hub_.delivered.add({1, std::ssize(batch.events), steady_now() - lag_starts});
  }
  co_return std::move(batch.events);
}

Delivered Reader::system_event(EventType type, std::string_view data) const {
  return {position_, make_event({.type = type, .time = hub_.store.now()}, spec_.job, data)};
}

bool Reader::is_live(const Delivered& delivered) const {
  const EventHead& head = delivered.event->head;
  if (head.type != EventType::progress) return delivered.id.seq > first_head_;
  return delivered.id.seq >= first_head_ && head.time > first_progress_;
}

void Reader::on_news(Instant since) {
  if (!has_news()) lag_starts_ = std::max(lag_starts_, since);
  news_ = true;
  signal_.notify();
}

void Reader::on_missed() {
  must_read_ = true;
  on_news();
}

void Reader::on_progress(const ProgressRef& progress, Cursor as_of) {
  // A read that went further has brought something newer, and perhaps the job's end.
  if (as_of.seq < position_.seq || !spec_.filter.passes(EventType::progress)) return;
  // A hint from another epoch may be of a value that the store has lost.
  if (as_of.epoch == checked_in_epoch_ && progress_.jobs() < max_hinted_jobs) {
    progress_.offer(hub_.metrics, progress, as_of.seq);
  } else {
    must_read_ = true;
  }
}

Task<> Reader::take_snapshots(Batch& batch) {
  const auto permit = co_await hub_.store_reads.acquire();
  const auto marks = co_await hub_.store.scan(*snapshots_);
  for (const IndexEntry& mark : marks) {
    const auto job = co_await load_job(hub_.store, mark.job);
    if (!job || job->erasing) continue;
    const EventHead head{EventType::snapshot, job->attempt, hub_.store.now()};
    batch.add({position_, make_event(head, job->id, job_json(*job, {spec_.for_user_token}).finish())});
  }
  if (marks.size() < snapshots_at_once) {
    snapshots_.reset();
  } else {
    snapshots_->after = marks.back();
  }
}

Task<> Reader::take_from_store(Batch& batch) {
  const auto permit = co_await hub_.store_reads.acquire();
  Page page;
  must_read_ = false;  // First, so that hints missed during the read ask for another.
  try {
    page = co_await hub_.store.read({.user = spec_.user,
                                     .job = spec_.job.empty() ? std::nullopt : std::optional{spec_.job},
                                     .after = position_.seq,
                                     .max_bytes = batch.bytes_left / 2});
  } catch (const Problem&) {
    must_read_ = true;
    throw;
  }

  if (first_head_ == UINT64_MAX) {
    first_head_ = page.log.head;
    for (const StoredProgress& progress : page.progress)
      first_progress_ = std::max(first_progress_, Progress::decode(progress.encoded).time);
  }
  if (checked_in_epoch_ && checked_in_epoch_ != page.log.head_cursor().epoch) {
    progress_.forget_values();
    must_read_ = news_ = true;  // For what hints brought during this read.
  }
  behind_ = !check_history(page, batch);
  for (auto entry = page.entries.begin(); !behind_ && entry != page.entries.end(); ++entry) {
    behind_ = !take_run(render(*entry, position_.seq, batch.bytes_left), batch) || position_ != entry->last();
  }
  behind_ = !done_ && (behind_ || page.more);
  must_read_ |= behind_;

  if (spec_.filter.passes(EventType::progress)) {
    for (const StoredProgress& progress : page.progress)
      progress_.offer(hub_.metrics, render(progress), page.log.head);
  }
  if (behind_) co_return;
  progress_.keep_only(page.progress);
  if (spec_.job.empty()) position_ = page.log.head_cursor();  // Past what has been erased.
  done_ |= !spec_.job.empty() && page.job != Page::JobState::unfinished;
}

// Tells the reader what it can no longer have. False if that moved it, so that the page is not the one it
// needs.
bool Reader::check_history(const Page& page, Batch& batch) {
  const auto tell = [&](std::string_view reason) {
    batch.add(system_event(EventType::gap, json::Writer{}.add("reason", reason).finish()));
  };
  if (!spec_.job.empty() && page.job == Page::JobState::missing) {
    position_ = {};
    done_ = true;
    tell("erased");
    return false;
  }

  const Cursor head = page.log.head_cursor();
  const bool known_sound =
      std::exchange(checked_in_epoch_, head.epoch) == head.epoch && position_.seq <= head.seq;
  if (const Position located = known_sound ? Position{position_} : locate(position_, page.log);
      located.lost) {
    position_ = located.cursor;
    floor_told_ = page.log.floor;
    tell("history_lost");
    return false;
  }
  if (spec_.job.empty() && position_.seq < page.log.floor && floor_told_ != page.log.floor) {
    floor_told_ = page.log.floor;
    tell("erased");
  }
  return true;
}

void Reader::take_from_tail(Batch& batch) {
  const auto& tail = feed_->tail;
  behind_ = false;
  const auto last_seq = [](const auto& run) { return run->last.seq; };
  for (auto run = std::ranges::upper_bound(tail, position_.seq, {}, last_seq); run != tail.end(); ++run) {
    // A late hint may be of writes that the store had already lost when this reader last asked it.
    if ((*run)->last.epoch != checked_in_epoch_) return on_missed();
    behind_ = !take_run((*run)->get(), batch);
    if (behind_) return;
  }
  // With several readers, this check would cost each of them a pass over all.
  if (feed_->readers.size() == 1) hub_.drop_what_all_have_read(*feed_);
}

// False if the batch filled first.
bool Reader::take_run(const RunRef& run, Batch& batch) {
  if (batch.events.empty()) batch.events.reserve(std::min(run->events.size(), batch.places()));
  Cursor id = run->first;
  for (const Event& event : run->events) {
    if (id.seq > position_.seq) {
      const bool with_progress = run->last_progress && kind_of(event.head.type).final;
      if (!batch.fits(event, with_progress ? 2 : 1)) return false;
      take_event(run, event, id, batch);
      position_ = id;
    }
    ++id.seq;
  }
  return true;
}

void Reader::take_event(const RunRef& run, const Event& event, Cursor id, Batch& batch) {
  const EventType type = event.head.type;
  const bool is_hidden_log = type == EventType::log && event.head.hidden && spec_.for_user_token;
  const bool wanted = spec_.filter.passes(type) && !is_hidden_log;
  if (type == EventType::retrying) progress_.void_before(event.job, id.seq);
  if (kind_of(type).final) {
    done_ = !spec_.job.empty();
    const ProgressRef last = progress_.finish(event.job, run->last_progress);
    // Without the final event's id, a reader that resumed would be sent this again and again.
    if (last && spec_.filter.passes(EventType::progress)) batch.add({wanted ? position_ : id, last->event});
  }
  if (!wanted) return;
  if (kind_of(type).delivery != Delivery::optional) {
    const auto substitute = spec_.for_user_token ? redacted(event.head, event.data) : std::nullopt;
    batch.add({id, substitute ? make_event(event.head, event.job, *substitute) : EventRef{run, &event}});
    return;
  }
  if (!resources_) resources_ = std::make_unique<std::map<std::string, EventRef>>();
  if (resources_->size() == Store::max_user_entries) resources_->erase(resources_->begin());
  EventRef& held = (*resources_)[json::Object{event.data}.required_string("uri")];
  if (held) hub_.metrics.resources_conflated.add();
  if (holds_resources()) hub_.metrics.resources_held.add();
  held = EventRef{run, &event};
}

void Reader::take_held(Batch& batch) {
  // While the reader is behind, progress could get ahead of its attempt's start; so only the job being read
  // has any.
  const Event* last = batch.events.empty() ? nullptr : batch.events.back().event.get();
  const bool reading_job = last != nullptr && last->head.type >= EventType::log && !last->is_large;
  if (progress_.holds_any() && wants_progress() && (!behind_ || reading_job)) {
    const auto only = behind_ ? std::optional{last->job} : std::nullopt;
    for (const ProgressRef& due :
         progress_.take_due(hub_.metrics, progress_policy(), steady_now(), batch.places(), only)) {
      batch.add({position_, due->event});
    }
  }
  if (!resources_ || holds_resources()) return;
  for (auto& [uri, event] : *resources_) batch.add({position_, std::move(event)});
  resources_.reset();
}

bool Reader::holds_resources() const {
  return spec_.stay == ReadSpec::Stay::lasting && hub_.condition.level() != LoadLevel::normal;
}

bool Reader::wants_progress() const {
  return first_ || spec_.stay != ReadSpec::Stay::lasting || hub_.condition.level() != LoadLevel::overloaded;
}

HeldProgress::Policy Reader::progress_policy() const {
  return [this](const ProgressOverrides& overrides) {
    return progress_settings(*hub_.settings.get()).policy(overrides, hub_.condition.level());
  };
}

Instant Reader::progress_due() const {
  if (done_ || !wants_progress()) return Instant::max();
  return progress_.next_due(progress_policy()).value_or(Instant::max());
}

}  // namespace weir
