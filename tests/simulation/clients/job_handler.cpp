#include "clients/job_handler.hpp"

#include "clients/file_transfers.hpp"
#include "clients/job_plan.hpp"
#include "platform/base/json_edit.hpp"

namespace weir::simulator {
namespace {

using Ending = std::optional<worker::Event>;

class JobRun {
 public:
  JobRun(Context& context, worker::Reporter& reporter)
      : context_{context}, reporter_{reporter}, claim_{reporter.claim()} {}

  Task<Ending> run() {
    co_await download_file(context_, files_, claim_.job_id);
    const auto first = parse_number<std::int64_t>(json::member_at(claim_.checkpoints, {"position", "step"}));
    for (std::int64_t step = first.value_or(0); step < plan_.steps; ++step) {
      if (Ending wait = wait_before(step)) co_return wait;
      if (step == plan_.turns.question) co_await ask_and_listen();
      const bool hangs = step == plan_.turns.hang && attempt_ <= plan_.failing_attempts;
      if (!co_await work_for(hangs ? Duration{8s} : dice_.between(1ms, 500ms))) co_return std::nullopt;
      if (step == plan_.turns.failure && attempt_ <= plan_.failing_attempts) co_return failure();
      report_step(step);
      if (plan_.file_count > step) co_await put_file(context_, files_, claim_.job_id, claim_.lease);
    }
    co_return noted(EventType::completed, unique_data());
  }

 private:
  // False if the work must stop.
  Task<bool> work_for(Duration span) {
    for (const Instant end = steady_now() + span; steady_now() < end || !reporter_.has_room();) {
      co_await sleep_for(std::min<Duration>(span, 100ms));
      if (!co_await reporter_.wait_until_safe()) co_return false;
      reporter_.set_started(true);
      context_.ledger.check_action(claim_.job_id, claim_.lease);
    }
    co_return true;
  }

  void report_step(std::int64_t step) {
    reporter_.send(worker::Event::make(
        EventType::progress,
        fmt::format(R"({{"done":{},"total":{},"message":"attempt {}"}})", step + 1, plan_.steps, attempt_)));
    for (std::int64_t left = dice_.between(0, 3); left > 0; --left)
      reporter_.send(noted(EventType::log, unique_data()));
    if (dice_.chance(0.1)) reporter_.send(noted(EventType::log, R"({"secret":1})").internal());
    if (dice_.chance(0.5)) reporter_.send(noted(EventType::partial_result, unique_data()));
    if (dice_.chance(0.5))
      checkpoint("position", json::edited(unique_data(), {{"step", std::to_string(step + 1)}}));
  }

  void checkpoint(std::string_view key, std::string_view value) {
    reporter_.send(
        noted(EventType::checkpoint, json::Writer{}.add("key", key).add("value", json::Raw{value}).finish()));
  }

  // True once for each key, over all the job's runs.
  bool is_first_time(std::string_view key) {
    if (!json::member_at(claim_.checkpoints, {key}).empty()) return false;
    checkpoint(key, R"("secret")");
    return true;
  }

  Ending wait_before(std::int64_t step) {
    if (step == plan_.turns.sleep && is_first_time("slept"))
      return noted(EventType::sleeping, fmt::format(R"({{"for_ms":{}}})", dice_.between(1, 3000)));
    if (step == plan_.turns.parked_question && is_first_time("asked")) {
      json::Writer question = new_question().add("park", true).add("state", step);
      if (dice_.chance(0.5)) question.add("timeout_ms", dice_.between(100, 1500));
      return noted(EventType::input_required, question.finish());
    }
    if (step == plan_.turns.children && needs_children()) return noted(EventType::awaiting, children());
    return std::nullopt;
  }

  // Now and then it awaits them a second time, which must make none again.
  bool needs_children() {
    const auto known = json::members_of(claim_.children);
    const auto is_pending = [](const auto& child) {
      return json::text_at(child.value, {"status"}) == "pending";
    };
    return std::ssize(known) < plan_.child_count || std::ranges::any_of(known, is_pending) ||
           dice_.chance(0.2);
  }

  std::string children() {
    std::vector<json::Writer> children;
    for (std::int64_t index = 0; index < plan_.child_count; ++index) {
      const bool is_one_of_many = plan_.child_count > 10;
      const char* type = is_one_of_many ? "plain" : dice_.one_of({"plain", "plain", "scarce", "once"});
      const std::string input =
          is_one_of_many ? R"({"steps":0})" : JobPlan::choose(dice_, type, plan_.depth + 1).json();
      children.emplace_back()
          .add("key", std::to_string(index))
          .add("type", type)
          .add("input", json::Raw{input});
    }
    return json::Writer{}.add("children", children).finish();
  }

  json::Writer new_question() {
    question_key_ = random_token(6);
    const json::Raw schema{R"({"type":"object","properties":{"go":{"type":"boolean"}}})"};
    return json::Writer{}.add("key", question_key_).add("message", "Go on?").add("schema", schema);
  }

  Task<> ask_and_listen() {
    reporter_.send(noted(EventType::input_required, new_question().finish()));
    const Instant patience_ends = steady_now() + 3s;
    while (!reporter_.must_stop() && steady_now() < patience_ends) {
      if (reporter_.answers().contains(question_key_))
        co_return context_.ledger.check_answer_stored(claim_.job_id, question_key_);
      co_await reporter_.changes().wait(patience_ends);
    }
  }

  worker::Event failure() {
    const bool is_internal = dice_.chance(0.5);
    const worker::Event event =
        noted(EventType::failed,
              json::Writer{}
                  .add("message", is_internal ? "a secret" : fmt::format("row {} broke", dice_.below(100)))
                  .add("retry", dice_.chance(0.8))
                  .finish());
    return is_internal ? event.internal() : event;
  }

  std::string unique_data() {
    const auto padding = static_cast<std::size_t>(dice_.chance(0.5) ? plan_.event_bytes : 0);
    return json::Writer{}.add("mark", random_token(8)).add_if("padding", std::string(padding, 'e')).finish();
  }

  worker::Event noted(EventType type, const std::string& data) {
    context_.ledger.note_sent(claim_.lease, std::string{kind_of(type).name}, data);
    return worker::Event::make(type, data);
  }

  Context& context_;
  Dice& dice_ = context_.dice;
  worker::Reporter& reporter_;
  const client::Claim& claim_;
  Caller files_{context_, admin_key};
  const JobPlan plan_ = JobPlan::read(json::member_at(claim_.job, {"input"}));
  const std::int64_t attempt_ = json::Object{claim_.job}.integer("attempt").value();
  std::string question_key_;
};

}  // namespace

Task<Ending> handle_job(Context& context, std::span<const std::int64_t> versions,
                        worker::Reporter& reporter) {
  const client::Claim& claim = reporter.claim();
  context.ledger.check_claim(claim.job_id, claim.lease, claim.checkpoints, claim.children);
  context.ledger.check_version(claim.lease, versions);
  std::string_view traceparent = claim.traceparent;
  take_until(traceparent, '-');
  context.ledger.check_trace(claim.job_id, take_until(traceparent, '-'));
  JobRun run{context, reporter};
  co_return co_await run.run();
}

}  // namespace weir::simulator
