#pragma once

#include "server/jobs/jobs.hpp"
#include "server/operations/operation.hpp"
#include "store/versioned_document.hpp"

namespace weir {

// The bulk operations in the store. Each is a document as it began, and later as it ended. In between, its
// progress is a versioned document, which only the replica that holds it can replace. Any loop may use this.
class Operations {
 public:
  static constexpr std::string_view started_message = "operation started";

  explicit Operations(Store& store) : store_{store} {}

  // With its filter narrowed and its jobs counted, but not begun.
  Task<Operation> preview(BulkAction action, JobFilter filter);
  // Begins one from preview(). With the key of an earlier one, this gives that one.
  Task<Operation> start(Operation operation, std::string_view idempotency_key);
  Task<Operation> get(std::string id);
  Task<std::vector<Operation>> list();  // Newest first.
  // It ends after the batch in hand.
  Task<Operation> stop(std::string id);

  // The rest is for the runner.
  struct Held {
    Operation operation;
    VersionedDocument stored;
  };
  Task<std::vector<std::string>> unfinished();
  // A store that loses writes may keep an operation, and not its place among the unfinished.
  Task<> mark_all_unfinished();
  // Nothing if it has ended, or another replica holds it.
  Task<std::optional<Held>> take(std::string id);
  // Renews the hold for so long. False if it has been lost.
  Task<bool> save(Held& held, Duration lease);
  Task<bool> is_asked_to_stop(std::string id);
  Task<> retire(Held held);

 private:
  Task<std::optional<Operation>> find_record(std::string id);
  Task<std::optional<Operation>> find_earlier(const Operation& repeat);
  Task<VersionedDocument> read_progress(const std::string& id);
  Task<Operation> with_progress(Operation record);
  Task<std::vector<Operation>> records();

  Store& store_;
};

}  // namespace weir
