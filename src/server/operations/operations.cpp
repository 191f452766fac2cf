#include "server/operations/operations.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/base/crypto.hpp"
#include "store/layout/job_search.hpp"

namespace weir {
namespace {

// Erasing in bulk is how an operator empties a full store.
constexpr const char *operation_records = "essential.operations",
                     *operation_stops = "essential.operation_stops";
// Every replica lists this one now and then, so it has only the ids.
constexpr const char* unfinished_operations = "essential.unfinished_operations";
constexpr std::size_t max_unfinished = 10, max_records = 100, operation_id_letters = 16;
constexpr Duration operations_kept_for = std::chrono::days{14}, first_lease = 5s;

std::string operation_id(std::string_view idempotency_key) {
  return "op_" +
         short_hash(idempotency_key.empty() ? random_token(24) : idempotency_key, operation_id_letters);
}

// But for `until`, which a repeat of the request gives anew.
bool is_same_request(const Operation& first, Operation repeat) {
  repeat.filter.until = first.filter.until;
  return first.action == repeat.action &&
         job_filter_json(first.filter).finish() == job_filter_json(repeat.filter).finish();
}

}  // namespace

Task<Operation> Operations::preview(BulkAction action, JobFilter filter) {
  const Time now = store_.now();
  Operation operation{
      .action = action, .filter = narrowed_for(action, std::move(filter), now), .created_at = now};
  operation.total = static_cast<std::int64_t>(co_await count_jobs(store_, operation.filter));
  co_return operation;
}

Task<Operation> Operations::start(Operation operation, std::string_view idempotency_key) {
  operation.id = operation_id(idempotency_key);
  if (auto earlier = co_await find_earlier(operation)) co_return std::move(*earlier);
  if ((co_await unfinished()).size() >= max_unfinished) {
    throw refuse({.detail = fmt::format("{} operations are already under way", max_unfinished),
                  .hint = "Wait until one has ended, or stop one."});
  }

  // First, since a mark without a record is cleared away, and a record without a mark waits a minute.
  const Time now = store_.now();
  co_await store_.put_document(unfinished_operations, {operation.id, format_time(now)}, now);
  // A repeat of this request may have overtaken it, and its operation have ended since.
  if (!co_await store_.add_document(operation_records, operation.id, operation.encode())) {
    if (auto earlier = co_await find_earlier(operation)) co_return std::move(*earlier);
    // What holds the key has expired.
    co_await store_.put_document(operation_records, {operation.id, operation.encode()}, now);
  }
  co_await store_.broadcast(std::string{started_message});
  co_return operation;
}

Task<std::optional<Operation>> Operations::find_earlier(const Operation& repeat) {
  auto earlier = co_await find_record(repeat.id);
  if (!earlier) co_return std::nullopt;
  if (!is_same_request(*earlier, repeat))
    throw Problem{422, "idempotency_mismatch", "this Idempotency-Key was used for another operation"};
  co_await store_.confirm({});
  co_return co_await with_progress(std::move(*earlier));
}

Task<Operation> Operations::get(std::string id) {
  auto record = co_await find_record(id);
  if (!record) throw not_found(fmt::format("there is no operation {:.64}", id));
  co_return co_await with_progress(std::move(*record));
}

Task<std::vector<Operation>> Operations::list() {
  std::vector<Operation> operations = co_await records();
  for (Operation& operation : operations) operation = co_await with_progress(std::move(operation));
  co_return operations;
}

Task<Operation> Operations::stop(std::string id) {
  Operation operation = co_await get(id);
  if (operation.ended()) co_return operation;
  const Time now = store_.now();
  co_await store_.put_document(operation_stops, {std::move(id), "stop", now + operations_kept_for}, now);
  operation.status = OperationStatus::stopping;
  co_return operation;
}

Task<std::vector<std::string>> Operations::unfinished() {
  std::vector<std::string> ids;
  const Time now = store_.now();
  for (Document& mark : co_await store_.list_documents(unfinished_operations, now)) {
    if (co_await find_record(mark.key)) {
      ids.push_back(std::move(mark.key));
    } else if (parse_time(mark.value) < now - 1min) {
      co_await store_.erase_document(unfinished_operations, mark.key);
    }
  }
  co_return ids;
}

Task<> Operations::mark_all_unfinished() {
  for (const Operation& operation : co_await records()) {
    if (!operation.ended())
      co_await store_.add_document(unfinished_operations, operation.id, format_time(operation.created_at));
  }
}

Task<std::optional<Operations::Held>> Operations::take(std::string id) {
  VersionedDocument stored = co_await read_progress(id);
  auto operation = stored.text().empty() ? co_await find_record(id) : Operation::decode(stored.text());
  if (!operation || (!operation->ended() && operation->leased_until > store_.now())) co_return std::nullopt;

  Held held{std::move(*operation), std::move(stored)};
  if (!held.operation.ended() && !co_await save(held, first_lease)) co_return std::nullopt;
  // Once another replica has retired the operation, its progress is missing, or is a straggler's.
  if (auto record = co_await find_record(id); record && record->ended()) held.operation = std::move(*record);
  co_return held;
}

Task<bool> Operations::save(Held& held, Duration lease) {
  held.operation.leased_until = store_.now() + lease;
  return held.stored.replace(held.operation.encode());
}

Task<bool> Operations::is_asked_to_stop(std::string id) {
  co_return (co_await store_.get_document(operation_stops, std::move(id), store_.now())).has_value();
}

Task<> Operations::retire(Held held) {
  const Operation& operation = held.operation;
  const Time now = store_.now();
  co_await store_.put_document(operation_records,
                               {operation.id, operation.encode(), now + operations_kept_for}, now);
  co_await held.stored.erase();
  co_await store_.erase_document(operation_stops, operation.id);
  co_await store_.erase_document(unfinished_operations, operation.id);

  const std::vector<Operation> all = co_await records();
  for (std::size_t index = max_records; index < all.size(); ++index) {
    if (all[index].ended()) co_await store_.erase_document(operation_records, all[index].id);
  }
}

Task<std::optional<Operation>> Operations::find_record(std::string id) {
  const auto text = co_await store_.get_document(operation_records, std::move(id), store_.now());
  co_return text ? std::optional{Operation::decode(*text)} : std::nullopt;
}

Task<VersionedDocument> Operations::read_progress(const std::string& id) {
  return VersionedDocument::read(store_, "essential.operation_progress." + id);
}

Task<Operation> Operations::with_progress(Operation record) {
  if (record.ended()) co_return record;
  const VersionedDocument progress = co_await read_progress(record.id);
  // With no progress, it has not begun or has just been retired.
  Operation operation = progress.text().empty() ? (co_await find_record(record.id)).value_or(record)
                                                : Operation::decode(progress.text());
  if (!operation.ended() && co_await is_asked_to_stop(operation.id))
    operation.status = OperationStatus::stopping;
  co_return operation;
}

Task<std::vector<Operation>> Operations::records() {
  std::vector<Operation> found;
  for (const Document& record : co_await store_.list_documents(operation_records, store_.now()))
    found.push_back(Operation::decode(record.value));
  std::ranges::sort(found, std::greater{}, &Operation::created_at);
  co_return found;
}

}  // namespace weir
