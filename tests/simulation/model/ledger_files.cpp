// The files that jobs list, held against what the file store has and what workers sent.
#include <algorithm>

#include "model/ledger.hpp"
#include "model/violation.hpp"
#include "platform/base/crypto.hpp"
#include "platform/base/json_edit.hpp"

namespace weir::model {
namespace {

Job::Files read_files(std::string_view list) {
  Job::Files files;
  for (const std::string_view file : json::elements_of(list))
    files[json::text_at(file, {"name"})] = json::text_at(file, {"id"});
  return files;
}

bool lists(const Job& job, const std::string& id) {
  const auto is_it = [&](const auto& file) { return file.second == id; };
  return !job.is_erased &&
         (std::ranges::any_of(job.input_files, is_it) || std::ranges::any_of(job.files, is_it));
}

}  // namespace

void Ledger::note_file_stored(const std::string& id, std::string_view bytes) {
  require(files_.emplace(id, File{sha256(bytes), now()}).second, property::files, "{} was written twice", id);
}

void Ledger::note_file_removed(const std::string& id) {
  files_.at(id).is_removed = true;
  for (const auto& [job_id, job] : history_.jobs) {
    require(!lists(job, id) || is_file_in_doubt(id), property::files, "{} was removed, and {} lists it", id,
            job_id);
  }
}

// Its note may have been written just before a loss, and its bytes just after.
bool Ledger::is_file_in_doubt(const std::string& id) const {
  const File& file = files_.at(id);
  return last_tail_lost_at_ && file.stored_at <= *last_tail_lost_at_ + slowest_upload;
}

void Ledger::note_file_sent(const std::string& lease, const std::string& name, std::string_view bytes) {
  runs_.at(lease).files_sent.emplace(name, sha256(bytes));
}

void Ledger::follow_files(Job& job, const Write& write) {
  const bool is_new = !write.description.empty();
  if (is_new) job.input_files = read_files(json::member_at(write.description, {"input_files"}));
  const Job::Files before = std::exchange(job.files, read_files(json::member_at(write.state, {"files"})));
  for (const auto& [name, id] : before)
    require(job.files.contains(name), property::files, "{} has lost its file `{}`", job.id, name);

  const auto take = [&](const std::string& name, const std::string& id) {
    require(files_.contains(id) && (!files_.at(id).is_removed || is_file_in_doubt(id)), property::files,
            "{} lists {}, which the file store does not have", job.id, id);
    const bool is_inherited = is_new && !job.retry_of.empty();
    require(!std::exchange(files_.at(id).is_taken, true) || is_inherited || is_file_in_doubt(id),
            property::files, "{} takes {}, which another job has taken", job.id, id);
    return *records_.at(job.id).files.emplace(name, files_.at(id).digest).first;
  };
  for (const auto& [name, id] : is_new ? job.input_files : Job::Files{}) take(name, id);
  for (const auto& [name, id] : job.files) {
    if (!is_new && before.contains(name) && before.at(name) == id) continue;
    const auto file = take(name, id);
    // A resumed job is born with the old one's files.
    require(is_new || (job.status == Job::Status::running && runs_.at(job.lease).files_sent.contains(file)),
            property::one_attempt, "`{}` of {} is not what the holder of its lease sent", name, job.id);
  }
}

void Ledger::check_file_of(const std::string& job, const std::string& name, std::string_view bytes) const {
  require(records_.at(job).files.contains({name, sha256(bytes)}), property::files,
          "{} never had these {} bytes as `{}`", job, bytes.size(), name);
}

void Ledger::check_file_lost(const std::string& id) const {
  require(is_file_in_doubt(id), property::files, "{} is said to be lost, though the store lost no word of it",
          id);
}

}  // namespace weir::model
