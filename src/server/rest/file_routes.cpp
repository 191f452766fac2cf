#include <fmt/format.h>

#include "platform/log/log.hpp"
#include "server/files/outputs.hpp"
#include "server/files/uploads.hpp"
#include "server/rest/download.hpp"
#include "server/rest/routes.hpp"

namespace weir::rest {
namespace {

constexpr std::string_view file_link_purpose = "file_url";

class RequestBytes final : public ByteSource {
 public:
  explicit RequestBytes(net::Exchange& exchange) : exchange_{exchange} {
    const auto size = parse_number<std::uint64_t>(exchange.request().header("Content-Length").value_or(""));
    if (!size)
      throw Problem{411, "length_required", "a file needs a Content-Length, so it cannot be chunked"};
    size_ = *size;
  }

  [[nodiscard]] std::uint64_t size() const override { return size_; }
  Task<std::string_view> next() override { return exchange_.body_piece(); }

 private:
  net::Exchange& exchange_;
  std::uint64_t size_ = 0;
};

WaitLimit::Permit permit_for_transfer(const Call& call, const User& user) {
  WaitLimit& transfers = call.services.files.transfers;
  const CountLimit all = call.settings->limits.file_transfers;
  if (!call.by_user_token()) return transfers.enter(all);
  return transfers.enter(all, user, call.settings->limits_for(user.tenant).file_transfers_per_user);
}

std::string media_type_of(const Call& call) {
  if (call.header("Content-Encoding").value_or("identity") != "identity")
    throw invalid("a file is stored as it is sent, so it cannot have a Content-Encoding");
  return read_media_type(call.header("Content-Type").value_or(""));
}

const std::string& file_name_in(const Call& call) { return call.exchange.request().path.back(); }

Task<> post_upload(Call& call) {
  const User user = call.user(call.parameter("user"), call.parameter("tenant"));
  co_await call.charge(user);
  const auto permit = permit_for_transfer(call, user);
  RequestBytes bytes{call.exchange};
  const JobFile upload = co_await receive_upload(call.services.files, user, bytes, media_type_of(call));
  const Time expires = co_await keep_upload(call.services.files, user, upload);
  json::Writer reply;
  reply.add("id", upload.id).add("size", upload.size).add("sha256", upload.sha256).add("expires_at", expires);
  co_await call.reply(201, reply.finish());
}

Task<> put_file(Call& call) {
  const std::string_view lease = call.lease();
  Job job = co_await call.job();
  const auto permit = permit_for_transfer(call, job.user);
  RequestBytes bytes{call.exchange};
  JobFile file{.name = file_name_in(call), .media_type = media_type_of(call)};
  file = co_await put_output(call.services.files, std::move(job), lease, std::move(file), bytes);
  co_await call.reply(200, file_json(file).finish());
}

Task<> send_one_of(Call& call, const Job& job, std::span<const JobFile> files) {
  const JobFile* file = find_file(files, file_name_in(call));
  if (!file) throw not_found(fmt::format("job {} has no such file", job.id));
  const auto permit = permit_for_transfer(call, job.user);
  co_await send_download(call, job.id, *file);
}

Task<> get_file(Call& call) {
  const Job job = co_await charged_job(call);
  co_await send_one_of(call, job, job.files);
}

Task<> get_input_file(Call& call) {
  Job job = co_await charged_job(call);
  if (call.by_user_token() && job.rules.hide_input) job.input_files.clear();
  co_await send_one_of(call, job, job.input_files);
}

Task<> get_linked_file(Call& call) {
  if (!call.services.signer.verify(file_link_purpose, fmt::format("{}/{}", call.name, file_name_in(call)),
                                   call.parameter("signature").value_or(""))) {
    throw no_such_job(call.name);
  }
  co_await call.charge({});
  const Job job = co_await call.jobs.records.get(JobId{call.name});
  co_await send_one_of(call, job, job.files);
}

Task<> logging_failures(Task<> (*handle)(Call&), Call& call) try {
  co_await handle(call);
} catch (const FileStoreError& error) {
  log::warn("a request for a file failed", json::Writer{}.add("cause", error.cause));
  throw;
}

}  // namespace

std::string file_url(const Signer& signer, std::string_view base_url, const JobId& job,
                     std::string_view name) {
  return fmt::format("{}/v1/results/{}/files/{}?signature={}", base_url, job, net::percent_encode(name),
                     signer.sign(file_link_purpose, fmt::format("{}/{}", job, name)));
}

void add_file_routes(Router& router) {
  const auto logged = [](auto handle) { return std::bind_front(logging_failures, handle); };
  router.add({"POST", "/v1/files", apps_and_users, logged(post_upload)});
  router.add({"PUT", "/v1/jobs/{id}/files/{name}", workers, logged(put_file)});
  router.add({"GET", "/v1/jobs/{id}/files/{name}", job_readers, logged(get_file)});
  router.add({"GET", "/v1/jobs/{id}/inputs/{name}", job_readers, logged(get_input_file)});
  router.add({"GET", "/v1/results/{id}/files/{name}", anybody, logged(get_linked_file)});
}

}  // namespace weir::rest
