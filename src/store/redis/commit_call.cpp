#include "store/redis/commit_call.hpp"

#include <algorithm>
#include <bit>

#include "store/redis/codec.hpp"
#include "store/redis/job_hash.hpp"
#include "store/redis/queue_codec.hpp"
#include "store/stored_numbers.hpp"

namespace weir::redis {
namespace {

// Little-endian integers of four bytes, which Lua reads in one call.
auto outline(auto... counts) {
  return std::bit_cast<std::array<char, 4 * sizeof...(counts)>>(
      std::array{static_cast<std::int32_t>(counts)...});
}

std::size_t count_chunks(const std::vector<Blob>& blobs) {
  std::size_t chunks = 0;
  for (const Blob& blob : blobs) chunks += blob.chunks();
  return chunks;
}

class CommitEncoder {
 public:
  CommitEncoder(const Keys& keys, const Commit& commit) : keys_{keys}, commit_{commit} {}

  ScriptCall encode() {
    call_.keys.reserve(512);
    words_.reserve(2048);
    words_.add(outline_so_far());  // It holds the place of the whole one.
    call_.keys.add(keys_.counters());
    if (totals_ > 0) call_.keys.add(keys_.totals());
    if (commit_.index_conditions.size() + commit_.unindexed.size() + commit_.indexed.size() > 0)
      call_.keys.add(keys_.job_indexes());

    add_conditions();
    for (const JobWrite& job : commit_.jobs) add_job(job);
    for (const IndexKey& key : commit_.unindexed) add_index_member(words_, key);
    for (const IndexKey& key : commit_.indexed) add_index_member(words_.add("0"), key);
    for (const bool in_totals : {false, true}) {
      for (const CounterChange& change : commit_.counters) {
        if (change.in_totals == in_totals) words_.add(change.name, change.delta);
      }
    }
    add_queue();
    words_.replace_first(outline_so_far());
    return std::move(call_);
  }

 private:
  [[nodiscard]] std::array<char, 52> outline_so_far() const {
    return outline(words_.words() - 1, call_.keys.words(), commit_.jobs.size(),
                   commit_.index_conditions.size(),
                   std::ranges::count_if(commit_.counters, &CounterChange::is_bounded),
                   commit_.counters.size() - totals_, totals_, commit_.unindexed.size(),
                   2 * commit_.indexed.size(), commit_.enqueued.size(), commit_.dequeued.size(),
                   commit_.served_groups.size(), commit_.freed_groups.size());
  }

  // In the order in which decode_committed() counts them.
  void add_conditions() {
    for (const JobWrite& job : commit_.jobs) {
      call_.keys.add(keys_.job(job.id));
      if (job.description) {
        words_.add("");
      } else {
        add_holder(words_, job.user, job.lease);
      }
      words_.add(encode_adjustments(job.numbers));
    }
    for (const auto& [name, empty] : commit_.index_conditions) {
      const std::string prefix = index_prefix(name);
      words_.add_joined({"(", prefix}).add_joined({"(", prefix, "\xff"}).add(empty);
    }
    for (const CounterChange& change : commit_.counters) {
      if (change.is_bounded()) words_.add(change.in_totals, change.name, *change.ceiling - change.delta);
    }
  }

  void add_job(const JobWrite& job) {
    const std::size_t chunks = count_chunks(job.blobs);
    words_.add(
        job.id,
        outline(job.state ? static_cast<int>(job.state->stage) : -1, count_job_field_words(job),
                job.progress.has_value(), job.entries.size(), std::ranges::any_of(job.entries, &Entry::final),
                job.bookmark ? static_cast<int>(*job.bookmark) : -1, 2 * job.attachments.size(), chunks));
    add_job_fields(words_, job);
    if (job.progress || (job.state && job.state->stage != Stage::unfinished))
      call_.keys.add(keys_.progress(job.user));
    if (job.progress || !job.entries.empty()) {
      call_.keys.add(keys_.user(job.user), keys_.log(job.user));
      words_.add(keys_.user_channel(job.user));
    }
    for (const Entry& entry : job.entries) add_entry(words_, entry);

    if (!job.attachments.empty()) call_.keys.add(keys_.attachments(job.id));
    for (const auto& [name, text] : job.attachments) words_.add(name, text);
    if (chunks > 0) call_.keys.add(keys_.expiring());
    for (const Blob& blob : job.blobs) {
      for (std::size_t index = 0; index < blob.chunks(); ++index)
        words_.add(expiring_member(keys_.blobs(job.id), chunk_field(blob, index)));
    }
  }

  void add_queue() {
    if (commit_.enqueued.empty() && commit_.dequeued.empty() && commit_.served_groups.empty() &&
        commit_.freed_groups.empty())
      return;
    call_.keys.add(keys_.queue(), keys_.groups());
    words_.add(keys_.work_channel(), commit_.now);
    for (const auto* places : {&commit_.enqueued, &commit_.dequeued}) {
      for (const QueuePlace& place : *places) add_queue_place(words_, place);
    }
    for (const std::string& group : commit_.served_groups) words_.add(group);
    for (const std::string& group : commit_.freed_groups) words_.add(group);
  }

  const Keys& keys_;
  const Commit& commit_;
  const std::size_t totals_ = std::ranges::count_if(commit_.counters, &CounterChange::in_totals);
  ScriptCall call_;
  Command& words_ = call_.arguments;
};

// The entry must be small, since append.lua sends it whole with its hint.
bool only_adds_an_entry(const Commit& commit) {
  if (!commit.is_report() || commit.counters.empty()) return false;
  const JobWrite& job = commit.jobs.front();
  return !job.progress && !job.entries.empty() && job.entries.front().lines.size() <= max_entry_bytes;
}

// For append.lua.
ScriptCall encode_append(const Keys& keys, const Commit& commit) {
  const JobWrite& job = commit.jobs.front();
  const Entry& entry = job.entries.front();
  const CounterChange& counter = commit.counters.front();
  ScriptCall call;
  call.keys.reserve(256);
  call.arguments.reserve(768 + entry.lines.size());
  call.keys.add(keys.job(job.id), keys.user(job.user), keys.log(job.user), keys.counters());
  add_holder(call.arguments.add(""), job.user, job.lease);
  call.arguments.add(encode_adjustments(job.numbers), keys.user_channel(job.user));
  add_entry_around_epoch(call.arguments, job.id, entry);
  call.arguments.add(counter.name, counter.delta);
  return call;
}

}  // namespace

ScriptCall encode_commit(const Keys& keys, const Commit& commit) {
  return only_adds_an_entry(commit) ? encode_append(keys, commit) : CommitEncoder{keys, commit}.encode();
}

Committed decode_committed(const Commit& commit, const Reply& found, const Reply& outcome) {
  using enum Committed::Result;
  const bool is_stored = outcome.kind == Reply::Kind::text;
  const std::string_view before = found.text, after = is_stored ? outcome.text : found.text;
  Committed committed;
  for (std::size_t at = 0; at + least_header_bytes <= before.size(); at += least_header_bytes)
    committed.jobs.push_back(decode_committed_job(before.substr(at), after.substr(at)));
  if (is_stored) return committed;

  const std::size_t failed = outcome.count();
  std::size_t condition = commit.jobs.size() + commit.index_conditions.size();
  committed.result = failed <= commit.jobs.size() ? job_differs
                     : failed <= condition        ? index_differs
                                                  : over_ceiling;
  for (const CounterChange& change : commit.counters) {
    if (change.is_bounded() && ++condition == failed) committed.counter = change.name;
  }
  return committed;
}

}  // namespace weir::redis
