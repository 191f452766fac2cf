#pragma once

#include "store/sqlite/logs.hpp"

namespace weir::sqlite {

// The values are part of the stored format.
enum class Stage { unfinished = 0, ended = 1, erasing = 2 };

// A job less its record, with its user's log.
struct JobRow {
  std::int64_t number = 0;
  JobId id;
  Stage stage = Stage::unfinished;
  std::uint64_t revision = 0;
  std::optional<std::string> lease;
  bool has_answers = false;
  Activity activity;
  Extent extent;
  std::string user_key;
  LogRow log;

  [[nodiscard]] std::optional<StoredProgress> progress() const;
  // Its newest entries have taken its user's log from one head to another.
  void reach(Cursor before, Cursor head);
};

std::optional<JobRow> find_job(Connection& db, const JobId& id);
// Stores the activity and the extent.
void save_activity(Connection& db, const JobRow& job);

}  // namespace weir::sqlite
