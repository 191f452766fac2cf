#include "protocol/client/report_gatherer.hpp"

#include "platform/base/json.hpp"
#include "platform/runtime/world.hpp"
#include "protocol/client/retry.hpp"

namespace weir::client {
namespace {

// A longer report goes alone, so that nobody waits while it is sent and stored.
constexpr std::size_t max_gathered_report_bytes = 16 * 1024;
constexpr std::size_t max_gathered_bytes = 256 * 1024, max_gathered_reports = 100;
// For so long after a request has left, and while it has no answer, reports collect for the next.
constexpr Duration gathering_patience = 5ms;

// Nothing if it must go alone. A line that is not JSON could pass for a part of the list.
std::optional<std::string> bulk_item(const Claim& claim, const ReportRequest& report) try {
  if (report.lines.size() > max_gathered_report_bytes) return std::nullopt;
  std::vector<json::Raw> events;
  for (std::string_view rest = report.lines; !rest.empty();)
    events.push_back({json::validate(take_until(rest, '\n'), "an event")});
  json::Writer item;
  item.add("job", claim.job_id).add("lease", claim.lease).add_if("batch", report.batch);
  return item.add("events", events).finish();
} catch (const Problem&) {
  return std::nullopt;
}

}  // namespace

// It lives in its caller's frame, so nobody may touch it once it has been settled.
struct ReportGatherer::Member {
  std::string item;
  Duration timeout;
  bool frees_slot;
  // With neither, Weir has not served it, and it goes alone.
  std::optional<ReportReply> reply;
  std::optional<Problem> problem;
  bool has_own_request = false;  // Which counts as under way.
  Signal settled;
};

Task<ReportReply> ReportGatherer::report(const Claim& claim, ReportRequest report, bool frees_slot) {
  auto item = bulk_item(claim, report);
  if (!item) co_return co_await client_.report(claim, std::move(report));

  Member me{std::move(*item), report.timeout, frees_slot};
  const bool is_first = !collecting_ || collecting_->size() == max_gathered_reports ||
                        collected_bytes_ + me.item.size() > max_gathered_bytes;
  if (is_first) {
    collecting_ = std::make_shared<Members>();
    collected_bytes_ = 0;
  }
  collecting_->push_back(&me);
  collected_bytes_ += me.item.size();
  if (is_first) tasks_.start(collect(collecting_));

  co_await me.settled.wait();
  if (me.problem) throw Problem{std::move(*me.problem)};
  if (me.reply) co_return std::move(*me.reply);
  Outcome<ReportReply> alone;
  co_await alone.capture(client_.report(claim, std::move(report)));
  if (me.has_own_request) finish_request();
  co_return alone.take();
}

Task<> ReportGatherer::collect(std::shared_ptr<Members> members) {
  co_await EndOfTurn{};
  const Instant deadline = sent_at_ + gathering_patience;
  while (under_way_ > 0 && steady_now() < deadline) co_await changes_.wait(deadline);
  if (collecting_ == members) collecting_.reset();
  ++under_way_;
  sent_at_ = steady_now();

  const auto freed = static_cast<std::size_t>(std::ranges::count(*members, true, &Member::frees_slot));
  std::optional<Refill> refill = freed > 0 ? make_refill_(freed) : std::nullopt;
  if (members->size() > 1 || refill) {
    co_await send(std::move(*members), std::move(refill));
    finish_request();
  } else {
    members->front()->has_own_request = true;
    members->front()->settled.notify();
  }
}

Task<> ReportGatherer::send(Members members, std::optional<Refill> refill) {
  BulkReports request{.timeout = std::ranges::min(members, {}, &Member::timeout)->timeout};
  for (Member* member : members) request.reports.push_back(std::move(member->item));
  if (refill) request.claim = refill->request;
  request.on_report = [&](std::size_t index, std::variant<ReportReply, Problem> answer) {
    Member* member = std::exchange(members.at(index), nullptr);
    if (member == nullptr) return;
    if (auto* reply = std::get_if<ReportReply>(&answer)) member->reply = std::move(*reply);
    if (auto* problem = std::get_if<Problem>(&answer)) member->problem = std::move(*problem);
    member->settled.notify();
  };
  request.on_claim = [&](ClaimReply reply) {
    if (refill) std::exchange(refill, std::nullopt)->take(std::move(reply));
  };

  std::optional<Problem> failure;
  try {
    co_await client_.report_in_bulk(request);
  } catch (const Problem& problem) {
    // A refusal of the whole may be one report's fault, so each asks for its own.
    if (is_passing(problem)) failure = problem;
  }
  for (Member* member : members) {
    if (member == nullptr) continue;
    member->problem = failure;
    member->settled.notify();
  }
  if (refill) refill->take({});
}

void ReportGatherer::finish_request() {
  --under_way_;
  changes_.notify_all();
}

}  // namespace weir::client
