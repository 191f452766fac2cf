#include "clients/direct_worker.hpp"

namespace weir::simulator {
namespace {

std::string report_line(std::string_view type, std::string_view data) {
  return json::Writer{}.add("type", type).add("data", json::Raw{data}).finish() + '\n';
}

class DirectAttempt {
 public:
  DirectAttempt(Context& context, Caller& admin, std::string job, std::string lease)
      : context_{context}, admin_{admin}, job_{std::move(job)}, lease_{std::move(lease)} {}

  // False if the lease was lost.
  Task<bool> run() {
    Dice& dice = context_.dice;
    context_.ledger.check_lease_stored(lease_);
    for (std::int64_t left = dice.between(1, 5); left > 0; --left) {
      if (dice.chance(0.15)) co_await flood_with_progress();
      co_await sleep_for(dice.chance(0.1) ? context_.scenario.lease * 2 : dice.between(1ms, 200ms));
      std::string lines = noted(dice.one_of({"job.log", "job.partial_result"}), marked());
      if (dice.chance(0.3))
        lines += noted("job.checkpoint", fmt::format(R"({{"key":"k","value":{},"note":1}})", marked()));
      if (!co_await report(std::move(lines))) co_return false;
    }
    co_return co_await report(noted("job.completed", marked()));
  }

 private:
  static std::string marked() { return json::Writer{}.add("mark", random_token(8)).finish(); }

  std::string noted(const std::string& type, const std::string& data) {
    context_.ledger.note_sent(lease_, type, data);
    return report_line(type, data);
  }

  [[nodiscard]] net::ClientRequest request_for(std::string lines) const {
    return {"POST", "/v1/jobs/" + job_ + "/events", {{"Weir-Lease", lease_}}, std::move(lines)};
  }

  Task<bool> report(std::string lines) {
    net::ClientRequest request = request_for(std::move(lines));
    request.headers.emplace_back("Weir-Batch", std::to_string(++batch_));
    if (!has_succeeded(co_await admin_.insist(std::move(request)))) co_return false;
    context_.ledger.check_reports_stored(job_, lease_);
    co_return true;
  }

  // Each value is a new stage, so only the ceiling for a reader holds it back.
  Task<> flood_with_progress() {
    for (int count = 0; count < 30; ++count) {
      const std::string progress = json::Writer{}.add("stage", random_token(6)).finish();
      if (!has_succeeded(co_await admin_.try_once(request_for(report_line("job.progress", progress)))))
        co_return;
    }
  }

  Context& context_;
  Caller& admin_;
  std::string job_, lease_;
  int batch_ = 0;
};

}  // namespace

Task<> work_directly(Context& context, Caller& admin, std::string job, std::string lease) {
  for (int tries = 0; tries < 6; ++tries) {
    if (lease.empty()) {
      const auto claim = co_await admin.insist({"POST", "/v1/jobs/" + job + "/claim", {}, "{}"}, 2);
      if (has_succeeded(claim)) lease = json::text_at(claim->body, {"lease"});
    }
    if (!lease.empty()) {
      DirectAttempt attempt{context, admin, job, std::exchange(lease, {})};
      if (co_await attempt.run()) co_return;
    }
    co_await sleep_for(context.dice.between(100ms, 1500ms));
  }
}

}  // namespace weir::simulator
