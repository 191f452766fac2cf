#include "store/postgres/port_writing.hpp"

#include <fmt/format.h>

#include "store/postgres/queue_changes.hpp"
#include "store/queue.hpp"

namespace weir::postgres {
namespace {

std::string register_of(const transfer::CounterRow& row) {
  return row.in_totals ? Totals::key(row.partition) : counter_key(row.partition, row.name);
}

struct GroupPlace {
  std::string key, path;  // Its register's, and that under which it stands.
};

// A group itself, or each of those that hold a job.
std::vector<GroupPlace> groups_of(const transfer::QueueRow& row) {
  if (!row.is_job) return {{Group::key(row.partition, row.name), row.path}};
  std::vector<GroupPlace> groups;
  std::string_view rest = row.path;
  for (std::string path{take_until(rest, queue_path_separator)}; !rest.empty();) {
    const std::string name{take_until(rest, queue_path_separator)};
    groups.push_back({Group::key(row.partition, name), path});
    path = queue_path(path, name);
  }
  return groups;
}

}  // namespace

void Import::look_up(Pipeline& pipeline) {
  for (const transfer::Row& row : rows_) {
    if (const auto* log = std::get_if<transfer::LogRow>(&row)) registers_.want(Log::key(log->user));
    if (const auto* counter = std::get_if<transfer::CounterRow>(&row)) registers_.want(register_of(*counter));
    if (const auto* member = std::get_if<transfer::QueueRow>(&row)) {
      for (GroupPlace& group : groups_of(*member)) registers_.want(std::move(group.key));
    }
  }
  registers_.look_up(pipeline);
}

void Import::store(Pipeline& pipeline, std::string_view schema) {
  for (const transfer::Row& row : rows_) std::visit([this](const auto& each) { add(each); }, row);
  totals_.encode();
  groups_.encode();
  jobs_.store(pipeline);
  registers_.store(pipeline);
  pipeline.call_with("add_members", members_);
  pipeline.call_with("add_entries", entries_);
  pipeline.call_with("put_attachments", attachments_);
  for (Statement& statement : others_) pipeline.add(std::move(statement));
  if (last_turn_ == 0) return;
  pipeline.add(Statement::plain(fmt::format("SELECT setval('{0}.turns', greatest(nextval('{0}.turns'), {1}))",
                                            schema, last_turn_ >> QueueChanges::turn_bits)));
}

// It gets no term, so the next write begins an epoch.
void Import::add(const transfer::LogRow& row) {
  registers_[Log::key(row.user)].data = Log{row.bounds}.encode();
}

void Import::add(const transfer::JobRow& row) {
  jobs_.want(row.id, false);
  JobRow& job = jobs_[row.id];
  job = {.user_key = row.user.key(),
         .lease = row.lease,
         .stage = row.stage,
         .record = row.record,
         .is_changed = true};
  if (job.shows_progress())
    add_member(members_, Member::of_progress(row.user, row.id, row.record.cursor.seq));
}

void Import::add(const transfer::EntryRow& row) {
  const Entry& entry = row.entry;
  const std::string user_key = row.user.key();
  const StoredProgress progress = entry.last_progress.value_or(StoredProgress{});
  entries_.add(user_key, entry.job.empty() ? user_key : entry.job, entry.first.epoch, entry.last().seq,
               entry.count, entry.final, progress.version, progress.encoded, entry.lines);
}

void Import::add(const transfer::AttachmentRow& row) { attachments_.add(row.job, row.name, row.text); }

void Import::add(const transfer::ChunkRow& row) {
  others_.push_back(Statement::call("put_chunk", row.job, row.blob, row.index, row.bytes, std::nullopt));
}

void Import::add(const transfer::DocumentRow& row) {
  const auto& [key, value, expires] = row.document;
  others_.push_back(Statement::call("put_document", row.collection, key, value, expires, true));
}

void Import::add(const transfer::IndexRow& row) { add_member(members_, Member::of(row.partition, row.key)); }

void Import::add(const transfer::CounterRow& row) {
  const std::string key = register_of(row);
  (row.in_totals ? totals_[key].counts[row.name] : registers_[key].number) = row.value;
}

void Import::add(const transfer::QueueRow& row) {
  add_member(members_,
             {queue_list(row.path), row.partition, row.position, (row.is_job ? 'j' : 'g') + row.name});
  for (const auto& [key, path] : groups_of(row)) {
    Group& group = groups_[key];
    // A group's jobs may come on a later page. Even a count of 0 keeps its turn until then.
    group.jobs[path] += row.is_job ? 1 : 0;
    if (!row.is_job) group.turn = row.position;
    last_turn_ = std::max(last_turn_, group.turn);
  }
}

}  // namespace weir::postgres
