#include "server/files/inputs.hpp"

#include <fmt/format.h>

#include "server/files/uploads.hpp"

namespace weir {
namespace {

Problem unknown_upload(std::string_view id) {
  return {404, "unknown_upload",
          fmt::format("`files` names {:.64}, which is no upload of this user's; it may have expired, or "
                      "another job may have taken it",
                      id)};
}

// A submit that is repeated finds its uploads taken, by its own job.
Task<std::optional<JobFile>> taken_by_first_try(Jobs& jobs, const Submission& submission,
                                                const std::string& id) {
  if (submission.idempotency_key.empty()) co_return std::nullopt;
  const auto first = co_await find_id_by_key(jobs, submission.user, submission.idempotency_key);
  const auto job = co_await jobs.records.find(first.value_or(""));
  if (!job) co_return std::nullopt;
  const auto found = std::ranges::find(job->input_files, id, &JobFile::id);
  co_return found == job->input_files.end() ? std::nullopt : std::optional{*found};
}

Task<JobFile> find_input(Files& files, const Submission& submission, std::string name, std::string id) {
  check_file_name(name);
  if (find_file(submission.files, name))
    throw invalid(fmt::format("`files` names {} twice", json::quote(name)));
  auto file = co_await files.ledger.find_upload(submission.user, id);
  if (!file) file = co_await taken_by_first_try(files.jobs, submission, id);
  if (!file || file->sha256.empty()) throw unknown_upload(id);
  if (file->media_type.empty()) file->media_type = media_type_for(name);
  file->name = std::move(name);
  co_return std::move(*file);
}

Task<> require_on_offer(Files& files, const User& user, std::span<const JobFile> uploads) {
  for (const JobFile& upload : uploads) {
    if (!co_await files.ledger.is_on_offer(user, upload.id)) throw unknown_upload(upload.id);
  }
}

}  // namespace

Task<Submitted> submit_with_files(Files& files, Submission submission, const json::Object& named) {
  const std::int64_t limit = files.jobs.settings.get()->limits_for(submission.user.tenant).files_per_job;
  if (std::ssize(named.members()) > limit) throw too_many_files(limit);
  for (const auto& [name, value] : named.members())
    submission.files.push_back(co_await find_input(files, submission, name, named.required_string(name)));

  const std::vector<JobFile> uploads = submission.files;
  const User user = submission.user;
  submission.explain_conflict = [&] { return require_on_offer(files, user, uploads); };
  Submitted submitted = co_await submit(files.jobs, std::move(submission));
  for (const JobFile& upload : uploads) co_await release_upload(files, user, upload.id);
  co_return submitted;
}

}  // namespace weir
