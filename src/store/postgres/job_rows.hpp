#pragma once

#include <unordered_map>

#include "store/postgres/pipeline.hpp"
#include "store/records.hpp"

namespace weir::postgres {

// From a row of load_jobs().
JobRecord record_of(const Row& row);

struct JobRow {
  std::optional<Place> place;  // Unless the batch has made it.
  std::string user_key, lease;
  Stage stage = Stage::unfinished;
  JobRecord record;  // With a description only if it is new, and a state only if that has changed.
  bool exists = false, is_changed = false, has_new_state = false;
  bool may_be_in_inbox = false;
  std::optional<Place> submission;

  [[nodiscard]] bool shows_progress() const { return stage == Stage::unfinished && !record.progress.empty(); }
  [[nodiscard]] std::optional<StoredProgress> progress(const JobId& id) const;
};

// The jobs that a batch names: as they were found, and then as its commits leave them.
class JobRows {
 public:
  void want(const JobId& id, bool from_inbox) { rows_[id].may_be_in_inbox |= from_inbox; }
  void look_up(Pipeline& pipeline);

  JobRow& operator[](const JobId& id) { return rows_.at(id); }
  void attach(const JobWrite& write);
  void store(Pipeline& pipeline) const;

 private:
  std::unordered_map<JobId, JobRow> rows_;
  std::map<std::pair<std::string_view, std::string_view>, std::string_view> attachments_;
  Columns<Bytes, Int> kept_blobs_;
};

}  // namespace weir::postgres
