#include "store/redis/work_finder.hpp"

#include <algorithm>

#include "platform/runtime/world.hpp"
#include "store/redis/queue_codec.hpp"

namespace weir::redis {
namespace {

// So that a lost hint, or a raised limit, cannot leave one partition waiting behind another's endless
// backlog.
constexpr Duration refresh_interval = 1s;
constexpr std::size_t max_remembered_queries = 1024;

// How many partitions, from `first` on, hold all the jobs that a claim takes from these lines.
std::size_t steps_to_cover(std::span<const QueueLine> lines, std::size_t jobs, std::size_t first) {
  std::size_t steps = 0;
  for (const JobId& job : order_of_claiming(lines, jobs))
    steps = std::max(steps,
                     1 + (partition_of_job(job).value_or(first) + partition_count - first) % partition_count);
  return steps;
}

}  // namespace

std::size_t WorkFinder::Search::missing() const {
  std::size_t left = query.jobs;
  for (const std::size_t jobs : found) left -= std::min(left, jobs);
  return left;
}

Task<std::vector<QueueLine>> WorkFinder::find(QueueQuery query) {
  std::vector<QueueLine> lines;
  if (query.lanes.empty()) co_return lines;
  if (steady_now() >= next_refresh_) {
    next_refresh_ = steady_now() + refresh_interval;
    hinted_.fill(++tick_);
  }
  Partitions likely, others;
  const std::size_t first = next_ % partition_count;
  const Ticks& empty_at = found_empty(query);
  for (std::size_t step = 0; step < partition_count; ++step) {
    const std::size_t partition = (first + step) % partition_count;
    (hinted_[partition] > empty_at[partition] ? likely : others).push_back(partition);
  }
  // Moved at once, so that claims that overlap start in different partitions.
  if (!likely.empty()) next_ = likely[std::clamp<std::size_t>(query.jobs, 1, likely.size()) - 1] + 1;

  Search search{query};
  co_await visit(search, std::move(likely));
  if (search.missing() > 0) co_await visit(search, co_await with_queued_jobs(search, std::move(others)));
  for (auto& each : search.lines) std::ranges::move(each, std::back_inserter(lines));
  if (lines.empty() && search.failure) std::rethrow_exception(search.failure);
  // That move may have passed only empty partitions, and the ones that served would be first again.
  if (search.has_met_empty && search.missing() == 0) next_ = first + steps_to_cover(lines, query.jobs, first);
  co_return lines;
}

// Shares what is missing among the first in line. One that fills its share goes to the back, to be asked for
// more.
Task<> WorkFinder::visit(Search& search, Partitions line) {
  for (std::size_t least = 1; !line.empty() && search.missing() > 0; least *= 4) {
    const std::size_t width = std::min(line.size(), std::max(search.missing(), least));
    const std::size_t share = (search.missing() + width - 1) / width;
    const Partitions wave{line.begin(), line.begin() + static_cast<std::ptrdiff_t>(width)};
    line.erase(line.begin(), line.begin() + static_cast<std::ptrdiff_t>(width));
    least = std::min(least, partition_count);

    std::vector<Task<Reply>> calls;
    for (const std::size_t partition : wave) {
      const std::size_t wanted = search.found[partition] + share;
      calls.push_back(fronts_.call(partition, front_call(keys_[partition], search.query, wanted)));
    }
    const std::uint64_t asked_at = tick_;
    auto answers = co_await settle(std::move(calls));

    for (std::size_t index = 0; index < wave.size(); ++index) {
      const std::size_t partition = wave[index];
      std::size_t& found = search.found[partition];
      const std::size_t wanted = found + share;
      try {
        search.lines[partition] = decode_front(search.query, answers[index].take());
        // Past these, a job of one lane could get ahead of a more urgent one that was not listed.
        found = keep_first_claims(search.lines[partition], wanted);
      } catch (const Problem&) {
        search.failure = std::current_exception();
      }
      found_empty(search.query)[partition] = found == 0 ? asked_at : 0;
      search.has_met_empty |= found == 0;
      if (found == wanted) line.push_back(partition);
    }
  }
}

Task<WorkFinder::Partitions> WorkFinder::with_queued_jobs(Search& search, Partitions partitions) {
  // Outside a Cluster one command can span partitions, and that is all that an idle claim costs.
  if (mode_ != Mode::cluster && !partitions.empty()) {
    Request any{.command = Command{"EXISTS"}};
    for (const std::size_t partition : partitions) any.command.add(keys_[partition].queue());
    if ((co_await router_.call(std::move(any))).number() == 0) co_return Partitions{};
  }
  std::vector<Task<Reply>> calls;
  for (const std::size_t partition : partitions) {
    calls.push_back(router_.call({partition, Command{"EXISTS", keys_[partition].queue()}}));
  }
  auto answers = co_await settle(std::move(calls));
  Partitions queued;
  for (std::size_t index = 0; index < partitions.size(); ++index) {
    try {
      if (answers[index].take().number() != 0) queued.push_back(partitions[index]);
    } catch (const Problem&) {
      search.failure = std::current_exception();
    }
  }
  co_return queued;
}

WorkFinder::Ticks& WorkFinder::found_empty(const QueueQuery& query) {
  if (found_empty_.size() > max_remembered_queries) found_empty_.clear();
  return found_empty_[query.lanes];
}

}  // namespace weir::redis
