#include "server/files/outputs.hpp"

#include "server/files/uploads.hpp"
#include "server/jobs/claims.hpp"

namespace weir {
namespace {

void check_may_add(const Files& files, const Job& job, std::string_view lease, std::string_view name) {
  require_lease(job, lease);
  const std::int64_t limit = files.jobs.settings.get()->limits_for(job.user.tenant).files_per_job;
  if (std::ssize(job.files) >= limit && !find_file(job.files, name)) throw too_many_files(limit);
}

Task<> attach_output(Files& files, const JobId& id, std::string_view lease, const JobFile& file) {
  while (true) {
    const Job job = co_await files.jobs.records.get(id);
    check_may_add(files, job, lease, file.name);
    const JobFile* old = find_file(job.files, file.name);
    if (old && old->sha256 == file.sha256 && old->media_type == file.media_type)
      co_return co_await files.jobs.store.confirm(partition_of(job.user));

    // First, in case this replica dies just after the commit.
    if (old) co_await files.ledger.check_later(job.user, old->id, files.jobs.store.now() + files.grace());
    if (co_await files.jobs.records.try_update(job, [&](Transition& change) { change.add_file(file); })) {
      if (old) co_await release_upload(files, job.user, old->id);
      co_return;
    }
    if (!co_await files.ledger.is_on_offer(job.user, file.id))
      throw store_problem("store_busy", "the file expired before the job could take it; send it again");
  }
}

}  // namespace

Task<JobFile> put_output(Files& files, Job job, std::string_view lease, JobFile file, ByteSource& bytes) {
  check_file_name(file.name);
  check_may_add(files, job, lease, file.name);
  if (file.media_type.empty()) file.media_type = media_type_for(file.name);
  JobFile stored = co_await receive_upload(files, job.user, bytes, file.media_type);
  stored.name = file.name;

  std::exception_ptr refusal;
  try {
    co_await attach_output(files, job.id, lease, stored);
  } catch (const Problem& problem) {
    if (problem.status == 503) throw;  // The commit may yet be stored, so the upload is left to expire.
    refusal = std::current_exception();
  }
  co_await release_upload(files, job.user, stored.id);
  if (refusal) std::rethrow_exception(refusal);
  co_return stored;
}

}  // namespace weir
