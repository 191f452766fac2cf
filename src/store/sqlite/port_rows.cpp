#include "store/sqlite/port_rows.hpp"

#include "store/sqlite/indexes.hpp"
#include "store/sqlite/job_row.hpp"
#include "store/stored_numbers.hpp"

namespace weir::sqlite {
namespace {

// Each of these takes the next row of its query, and is false if there is none.

bool take_row(Rows& rows, transfer::JobRow& job) {
  JobRecord& record = job.record;
  std::string user, numbers;
  const bool found =
      rows.next(user, job.id, job.stage, job.lease, record.description, record.state, numbers,
                record.progress, record.progress_version, record.cursor.epoch, record.cursor.seq,
                record.head.epoch, record.head.seq, record.bookmark.epoch, record.bookmark.seq);
  job.user = User::from_key(user);
  record.numbers = decode_numbers(numbers);
  return found;
}

bool take_row(Rows& rows, transfer::EntryRow& row) {
  Entry& entry = row.entry;
  std::string user;
  std::uint64_t last = 0;
  StoredProgress progress;
  const bool found = rows.next(user, entry.job, entry.first.epoch, last, entry.count, entry.final,
                               progress.version, progress.encoded, entry.lines);
  row.user = User::from_key(user);
  entry.first.seq = last + 1 - entry.count;
  progress.job = entry.job;
  if (!progress.encoded.empty()) entry.last_progress = std::move(progress);
  return found;
}

bool take_row(Rows& rows, transfer::AttachmentRow& row) { return rows.next(row.job, row.name, row.text); }

bool take_row(Rows& rows, transfer::ChunkRow& row) {
  return rows.next(row.job, row.blob, row.index, row.bytes);
}

bool take_row(Rows& rows, transfer::DocumentRow& row) {
  return rows.next(row.collection, row.document.key, row.document.value, row.document.expires);
}

bool take_row(Rows& rows, transfer::IndexRow& row) {
  return rows.next(row.partition, row.key.index_name, row.key.entry.time, row.key.entry.job);
}

bool take_row(Rows& rows, transfer::CounterRow& row) {
  return rows.next(row.partition, row.name, row.value, row.in_totals);
}

bool take_row(Rows& rows, transfer::QueueRow& row) {
  std::optional<std::size_t> partition;
  if (!rows.next(partition, row.path, row.position, row.name)) return false;
  row.is_job = !partition;
  row.partition = partition ? *partition : partition_of_job(row.name).value();
  return true;
}

template <typename Row>
Task<> read_table(Rows rows, transfer::RowSink& sink) {
  for (Row row; take_row(rows, row); row = {}) co_await sink.add(std::move(row));
}

Task<> read_logs(Connection& db, transfer::RowSink& sink) {
  Rows logs = db.query("every_log");
  std::int64_t number = 0;
  std::string user;
  for (LogBounds bounds; logs.next(number, user, bounds.head, bounds.floor); bounds = {}) {
    Rows epochs = db.query("epochs_of_log", number);
    for (Epoch epoch; epochs.next(epoch.id, epoch.start);) bounds.epochs.push_back(epoch);
    co_await sink.add(transfer::LogRow{User::from_key(user), std::move(bounds)});
  }
}

struct RowWriter {
  Connection& db;

  [[nodiscard]] std::int64_t number_of(const JobId& id) const {
    const auto number = db.value<std::int64_t>("number_of_job", id);
    if (!number) throw std::runtime_error{"there is a part of the job " + id + ", but no such job"};
    return *number;
  }

  // Its term stays 0, which no opening has, so the next write begins an epoch.
  void operator()(const transfer::LogRow& row) const {
    const LogBounds& bounds = row.bounds;
    const auto log =
        db.insert("add_whole_log", row.user.key(), bounds.head, bounds.floor, bounds.head_cursor().epoch);
    for (const Epoch& epoch : bounds.epochs) db.run("add_epoch", log, epoch.start, epoch.id);
  }

  void operator()(const transfer::JobRow& row) const {
    const JobRecord& record = row.record;
    JobRow job{.number = db.insert("add_job", row.id, find_or_add_log(db, row.user).number),
               .record = record};
    db.run("add_description", job.number, record.description);
    save_state(db, job, {record.state, row.stage, row.lease});
    db.run("set_bookmark", record.bookmark.epoch, record.bookmark.seq, job.number);
    save_job(db, job);
  }

  void operator()(const transfer::EntryRow& row) const {
    const LogRow log = find_or_add_log(db, row.user);
    insert_entry(db, log, row.entry.job.empty() ? log.no_job() : number_of(row.entry.job), row.entry);
  }

  void operator()(const transfer::AttachmentRow& row) const {
    db.run("put_attachment", number_of(row.job), row.name, row.text);
  }

  void operator()(const transfer::ChunkRow& row) const {
    const auto blob = db.value<std::int64_t>("touch_blob", row.job, row.blob, std::optional<Time>{});
    db.run("put_chunk", blob, row.index, row.bytes);
  }

  void operator()(const transfer::DocumentRow& row) const {
    db.run("put_document", row.collection, row.document.key, row.document.expires, row.document.value);
  }

  void operator()(const transfer::IndexRow& row) const { sqlite::index(db, row.partition, {&row.key, 1}); }

  void operator()(const transfer::CounterRow& row) const {
    db.run("add_to_counter", row.name, row.partition, row.value, row.in_totals);
  }

  void operator()(const transfer::QueueRow& row) const {
    if (row.is_job) {
      db.run("enqueue_job", row.path, row.position, row.name);
    } else {
      db.run("enqueue_group", row.path, row.position, row.name, row.partition);
    }
  }
};

}  // namespace

Task<> read_rows(Connection& db, transfer::RowSink& sink) {
  const Transaction snapshot{db, "begin_reading"};
  co_await read_logs(db, sink);
  co_await read_table<transfer::JobRow>(db.query("every_job"), sink);
  co_await read_table<transfer::EntryRow>(db.query("every_entry"), sink);
  co_await read_table<transfer::AttachmentRow>(db.query("every_attachment"), sink);
  co_await read_table<transfer::ChunkRow>(db.query("every_kept_chunk"), sink);
  co_await read_table<transfer::DocumentRow>(db.query("all_documents"), sink);
  co_await read_table<transfer::IndexRow>(db.query("every_index_entry"), sink);
  co_await read_table<transfer::CounterRow>(db.query("every_counter"), sink);
  co_await read_table<transfer::QueueRow>(db.query("every_queue_member"), sink);
}

void write_row(Connection& db, const transfer::Row& row) { std::visit(RowWriter{db}, row); }

}  // namespace weir::sqlite
