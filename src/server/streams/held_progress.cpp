#include "server/streams/held_progress.hpp"

#include <algorithm>

#include "server/streams/stream_metrics.hpp"

namespace weir {

void HeldProgress::offer(StreamMetrics& metrics, ProgressRef progress, std::uint64_t as_of) {
  auto found = jobs_.find(progress->event->job);
  if (found == jobs_.end()) found = jobs_.emplace(progress->event->job, OfJob{}).first;
  OfJob& job = found->second;
  if (progress->version <= job.newest_version) return;
  job.newest_version = progress->version;
  job.as_of = as_of;
  if (job.held) metrics.progress_conflated.add();
  job.held = std::move(progress);
  job.has_waited = false;
}

void HeldProgress::forget_values() {
  for (auto& [id, job] : jobs_) job = {.throttle = job.throttle};
}

void HeldProgress::void_before(std::string_view job, std::uint64_t seq) {
  const auto found = jobs_.find(job);
  if (found != jobs_.end() && found->second.as_of <= seq) found->second.held = nullptr;
}

ProgressRef HeldProgress::finish(std::string_view job, ProgressRef last) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) return last;
  const bool sent = last && last->version == found->second.sent_version;
  jobs_.erase(found);
  if (jobs_.empty()) jobs_.shrink_to_fit();
  return sent ? nullptr : std::move(last);
}

void HeldProgress::keep_only(const std::vector<StoredProgress>& current) {
  const auto is_idle = [&](const auto& entry) {
    return !entry.second.held &&
           std::ranges::find(current, entry.first, &StoredProgress::job) == current.end();
  };
  jobs_.erase(std::remove_if(jobs_.begin(), jobs_.end(), is_idle), jobs_.end());
}

std::vector<ProgressRef> HeldProgress::take_due(StreamMetrics& metrics, const Policy& policy, Instant now,
                                                std::size_t max, std::optional<std::string_view> only) {
  std::vector<ProgressRef> taken;
  for (auto& [id, job] : jobs_) {
    if (taken.size() == max) break;
    if (id != only.value_or(id) || !job.held) continue;
    if (job.due(policy).value_or(Instant::max()) > now) {
      if (!std::exchange(job.has_waited, true)) metrics.progress_held.add();
      continue;
    }
    job.throttle.sent(job.held->mark, now);
    job.sent_version = job.held->version;
    taken.push_back(std::exchange(job.held, nullptr));
  }
  return taken;
}

std::optional<Instant> HeldProgress::next_due(const Policy& policy) const {
  std::optional<Instant> soonest;
  for (const auto& [id, job] : jobs_) {
    if (const auto due = job.due(policy)) soonest = std::min(*due, soonest.value_or(*due));
  }
  return soonest;
}

bool HeldProgress::holds_any() const {
  return std::ranges::any_of(jobs_, [](const auto& entry) { return entry.second.held != nullptr; });
}

}  // namespace weir
