#include "clients/file_transfers.hpp"

namespace weir::simulator {
namespace {

net::ClientRequest sending(std::string method, std::string target, const std::string& bytes) {
  return {std::move(method), std::move(target), {{"Content-Length", std::to_string(bytes.size())}}, bytes};
}

}  // namespace

std::string choose_file(Dice& dice) {
  return dice.chance(0.1) ? "" : random_token(8) + std::string(dice.one_of({0UL, 0UL, 10'000UL}), 'f');
}

Task<std::string> upload_file(Account& account, std::string bytes) {
  const auto reply = co_await account.caller->insist(sending("POST", "/v1/files", bytes), 3);
  co_return has_succeeded(reply) ? json::text_at(reply->body, {"id"}) : "";
}

Task<> put_file(Context& context, Caller& worker, std::string job, std::string lease) {
  // With so few names, files replace each other.
  const std::string name = context.dice.one_of({"a.txt", "a.txt", "b.txt"}),
                    bytes = choose_file(context.dice);
  net::ClientRequest request = sending("PUT", fmt::format("/v1/jobs/{}/files/{}", job, name), bytes);
  request.headers.emplace_back("Weir-Lease", lease);
  context.ledger.note_file_sent(lease, name, bytes);
  if (has_succeeded(co_await worker.insist(std::move(request), 2)))
    context.ledger.check_file_of(job, name, bytes);
}

Task<> download_file(Context& context, Caller& caller, std::string job) {
  const model::Job* known = context.ledger.find_job(job);
  if (known == nullptr) co_return;
  const bool is_input = known->files.empty() || (!known->input_files.empty() && context.dice.chance(0.5));
  const model::Job::Files& files = is_input ? known->input_files : known->files;
  if (files.empty()) co_return;

  const auto [name, id] = *files.begin();
  const auto reply = co_await caller.try_once(
      {.target = fmt::format("/v1/jobs/{}/{}/{}", job, is_input ? "inputs" : "files", name)});
  if (has_succeeded(reply)) context.ledger.check_file_of(job, name, reply->body);
  if (reply && reply->status == 410) context.ledger.check_file_lost(id);
  if (reply && reply->status == 404 && context.ledger.tails_lost() == 0)
    context.ledger.check_job_missing(job);
}

}  // namespace weir::simulator
