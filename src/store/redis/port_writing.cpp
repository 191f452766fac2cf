#include "store/redis/port_writing.hpp"

#include <fmt/format.h>

#include "store/redis/codec.hpp"
#include "store/redis/job_hash.hpp"
#include "store/redis/queue_codec.hpp"

namespace weir::redis {
namespace {

class ImportSteps {
 public:
  explicit ImportSteps(const KeySpace& keys) : keys_{keys} {}

  // It gets no term, so the next write begins an epoch.
  void operator()(const transfer::LogRow& row) {
    const Keys& keys = keys_.of(row.user);
    const LogBounds& bounds = row.bounds;
    std::string epochs;
    for (const Epoch& epoch : bounds.epochs) epochs += fmt::format("{} {} ", epoch.id, epoch.start);
    step(keys, "HSET", keys.user(row.user), "head", bounds.head, "floor", bounds.floor, "epoch",
         bounds.head_cursor().epoch, "epochs", epochs);
  }

  void operator()(const transfer::JobRow& row) {
    const Keys& keys = keys_.of(row.user);
    const JobRecord& record = row.record;
    step_with(keys, "HSET", keys.job(row.id), job_fields(row, 0));
    if (row.stage == Stage::unfinished && !record.progress.empty()) {
      step(keys, "HSET", keys.progress(row.user), row.id,
           fmt::format("{} {}", record.progress_version, record.progress));
    }
  }

  void operator()(const transfer::EntryRow& row) {
    const Keys& keys = keys_.of(row.user);
    const std::uint64_t last = row.entry.last().seq;
    step(keys, "ZADD", keys.log(row.user), last, encode_entry(row.entry));
    if (row.entry.job.empty()) {
      step(keys, "RPUSH", keys.announced(row.user), last);
    } else {
      step(keys, "number_entry", keys.job(row.entry.job), last);
    }
  }

  void operator()(const transfer::AttachmentRow& row) {
    const Keys& keys = keys_.of_job(row.job);
    step(keys, "HSET", keys.attachments(row.job), row.name, row.text);
  }

  void operator()(const transfer::ChunkRow& row) {
    const Keys& keys = keys_.of_job(row.job);
    step(keys, "HSET", keys.blobs(row.job), chunk_field({row.blob}, row.index), row.bytes);
  }

  void operator()(const transfer::DocumentRow& row) {
    const Keys& keys = keys_.of_name(row.collection);
    const std::string hash = keys.documents(row.collection);
    const Document& document = row.document;
    step(keys, "HSET", hash, document.key, encode_document(document));
    if (document.expires)
      step(keys, "ZADD", keys.expiring(), *document.expires, expiring_member(hash, document.key));
  }

  void operator()(const transfer::IndexRow& row) {
    const Keys& keys = keys_[row.partition];
    Command scored{"0"};
    add_index_member(scored, row.key);
    step_with(keys, "ZADD", keys.job_indexes(), scored);
  }

  void operator()(const transfer::CounterRow& row) {
    const Keys& keys = keys_[row.partition];
    step(keys, "HSET", row.in_totals ? keys.totals() : keys.counters(), row.name, row.value);
  }

  void operator()(const transfer::QueueRow& row) {
    const Keys& keys = keys_[row.partition];
    step(keys, "ZADD", keys.queue(), 0,
         encode_queue_member({row.path, {row.position, row.name, row.is_job}}));
    if (row.is_job) return;
    step(keys, "place_group", keys.groups(), row.name, encode_turn(row.position), row.path);
    step(keys, "pass_turn", keys.counters(), row.position);
  }

  [[nodiscard]] std::vector<Request> requests() const {
    const Script& script = scripts().import;
    std::vector<Request> requests;
    for (const auto& [partition, steps] : by_partition_) {
      Command command{"EVALSHA", script.digest, steps.keys.words()};
      command.append(steps.keys).append(steps.arguments);
      requests.push_back({partition, std::move(command), script.access, &script, true});
    }
    return requests;
  }

 private:
  struct Steps {
    Command keys, arguments;
  };

  void step(const Keys& keys, std::string_view name, const std::string& key, const auto&... arguments) {
    step_with(keys, name, key, Command{}.add(arguments...));
  }

  void step_with(const Keys& keys, std::string_view name, const std::string& key, const Command& arguments) {
    Steps& steps = by_partition_[keys.partition()];
    steps.keys.add(key);
    steps.arguments.add(name).add_list(arguments);
  }

  const KeySpace& keys_;
  std::map<std::size_t, Steps> by_partition_;
};

}  // namespace

std::vector<Request> import_requests(const KeySpace& keys, std::span<const transfer::Row> rows) {
  ImportSteps steps{keys};
  for (const transfer::Row& row : rows) std::visit(steps, row);
  return steps.requests();
}

}  // namespace weir::redis
