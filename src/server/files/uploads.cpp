#include "server/files/uploads.hpp"

#include <fmt/format.h>

#include "platform/base/crypto.hpp"
#include "platform/log/log.hpp"
#include "store/layout/indexing.hpp"

namespace weir {
namespace {

constexpr std::size_t upload_id_letters = 24;

// Passes the bytes on, hashing them and keeping their place in the ledger.
class IncomingFile final : public ByteSource {
 public:
  IncomingFile(Files& files, const User& user, const JobFile& upload, ByteSource& bytes)
      : files_{files}, user_{user}, upload_{upload}, bytes_{bytes} {}

  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  Task<std::string_view> next() override {
    co_await renew();
    const std::string_view piece = co_await bytes_.next();
    hash_.add(piece);
    co_return piece;
  }

  Task<> renew() {
    const Time now = files_.jobs.store.now();
    if (renewed_at_ && now < *renewed_at_ + grace_ / 4) co_return;
    if (renewed_at_ && now > *renewed_at_ + 2 * grace_)
      throw Problem{408, "request_timeout", "the upload stood still for so long that it has expired"};
    co_await files_.ledger.hold(user_, upload_, now + 2 * grace_, grace_);
    renewed_at_ = now;
  }
  std::string sha256() { return hash_.finish_as_hex(); }

 private:
  Files& files_;
  const User& user_;
  const JobFile& upload_;
  ByteSource& bytes_;
  Duration grace_ = files_.grace();
  std::optional<Time> renewed_at_;
  Sha256 hash_;
};

// The new upload is in the ledger already, so that two which come together cannot both pass.
Task<> check_room(Files& files, const User& user, const Limits& limits) {
  const std::vector<JobFile> uploads = co_await files.ledger.uploads_of(user);
  if (limits.uploads_per_user && std::ssize(uploads) > *limits.uploads_per_user) {
    throw refuse(
        {.limit = "limits.uploads_per_user",
         .detail =
             fmt::format("this user already has {} uploads that no job has taken", *limits.uploads_per_user),
         .hint = "Submit the jobs for the files that you have uploaded, or wait until those expire."});
  }
  if (!limits.file_bytes_per_user) co_return;
  std::uint64_t bytes =
      co_await files.jobs.store.counter(partition_of(user), counter::file_bytes_of_user(user));
  for (const JobFile& upload : uploads) bytes += upload.size;
  if (bytes <= *limits.file_bytes_per_user) co_return;
  throw refuse(
      {.limit = "limits.file_bytes_per_user",
       .detail = fmt::format("this file would take the user's files to {} bytes, which is past {}", bytes,
                             *limits.file_bytes_per_user),
       .hint = "Your files have used all of your storage. Room comes back as jobs expire or are erased."});
}

Task<> or_leave_to_expire(Task<> release) try { co_await release; } catch (const Problem& problem) {
  log::debug("an upload is left to expire", json::Writer{}.add("cause", problem.detail));
}

}  // namespace

Task<JobFile> receive_upload(Files& files, const User& user, ByteSource& bytes, std::string media_type) {
  const auto settings = files.jobs.settings.get();
  const Limits& limits = settings->limits_for(user.tenant);
  if (bytes.size() > limits.file_bytes) throw too_large("the file", "limits.file_bytes", limits.file_bytes);
  FileStore* store = co_await files.store.get();

  JobFile upload{.id = "file_" + random_token(upload_id_letters),
                 .size = bytes.size(),
                 .media_type = std::move(media_type)};
  IncomingFile incoming{files, user, upload, bytes};
  std::exception_ptr failure;
  bool may_yet_land = false;
  try {
    co_await incoming.renew();
    co_await check_room(files, user, limits);
    co_await files.ledger.offer(user, upload.id);
    co_await store->put(upload.id, incoming);
    co_await incoming.renew();
    upload.sha256 = incoming.sha256();
    co_return upload;
  } catch (const Problem& problem) {
    failure = std::current_exception();
    may_yet_land = problem.status == 503;
  }
  co_await or_leave_to_expire(may_yet_land ? files.ledger.abandon(user, upload.id)
                                           : files.ledger.release(user, upload.id));
  std::rethrow_exception(failure);
}

Task<Time> keep_upload(Files& files, const User& user, const JobFile& upload) {
  const Time expires = files.jobs.store.now() + files.jobs.settings.get()->files.upload_ttl;
  co_await files.ledger.hold(user, upload, expires, files.grace());
  co_return expires;
}

Task<> release_upload(Files& files, const User& user, std::string id) {
  return or_leave_to_expire(files.ledger.release(user, std::move(id)));
}

Task<> release_uploads_of(Files& files, const User& user) {
  for (const JobFile& upload : co_await files.ledger.uploads_of(user)) {
    // One whose bytes are still coming is its request's to end.
    if (!upload.sha256.empty()) co_await files.ledger.release(user, upload.id);
  }
}

Problem too_many_files(std::int64_t limit) {
  return refuse({.status = 413,
                 .code = "too_large",
                 .limit = "limits.files_per_job",
                 .detail = fmt::format("a job may take {0} files and make {0}", limit),
                 .hint = "Put them together in one archive."});
}

}  // namespace weir
