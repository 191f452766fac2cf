#include "server/rest/bulk.hpp"

#include <fmt/format.h>

#include "platform/metrics/problem_counts.hpp"
#include "platform/runtime/concurrency.hpp"
#include "platform/runtime/world.hpp"
#include "server/streams/sender.hpp"

namespace weir::rest {
namespace {

constexpr std::size_t max_bulk_items = 1000;
// What lies between the body and a payload: the list, the item, its events and the event.
constexpr std::size_t bulk_wrapping_depth = 4;
// How long answers wait for a slower one. A reply in pieces costs the connection, so they do wait a little.
constexpr Duration bulk_patience = 100ms;
constexpr const char* ndjson = "application/x-ndjson";

class BulkReply {
 public:
  explicit BulkReply(Call& call) : call_{call} {}

  Task<> run(std::vector<Task<Answer>> items, LastItem last) {
    answers_.reserve(items.size() + 1);
    for (Task<Answer>& item : items) start(std::move(item));
    if (last) {
      co_await wait_for_all(steady_now() + bulk_patience);
      start(last(items.size() - accepted_));
    }
    const bool in_lines = call_.header("Accept").value_or("").find(ndjson) != std::string_view::npos;
    Outcome<void> sent;
    co_await sent.capture(in_lines ? send_lines() : send_list());
    co_await tasks_.join();
    if (bug_) std::rethrow_exception(bug_);
    sent.take();
  }

 private:
  void start(Task<Answer> item) {
    answers_.emplace_back();
    ++unanswered_;
    tasks_.start(answer(answers_.size() - 1, std::move(item)));
  }

  Task<> answer(std::size_t index, Task<Answer> item) {
    const auto refusal = [](const Problem& problem) {
      return Answer{problem.status, net::problem_response(problem).body};
    };
    Answer answer;
    try {
      answer = co_await item;
      ++accepted_;
    } catch (const Problem& problem) {
      call_.services.problems.count(problem);
      answer = refusal(problem);
    } catch (const std::exception&) {
      bug_ = std::current_exception();
      answer = refusal({500, "internal_error", "the server failed; its log has the cause"});
    }
    answers_[index] = std::move(answer);
    unsent_.push_back(index);
    if (--unanswered_ == 0 || is_streaming_) wake_.notify();
  }

  Task<> wait_for_all(Instant deadline) {
    while (unanswered_ > 0 && steady_now() < deadline) co_await wake_.wait_until(deadline);
  }

  Task<> send_list() {
    co_await wait_for_all(Instant::max());
    std::vector<json::Writer> results;
    for (Answer& answer : answers_)
      results.emplace_back()
          .add("status", answer.status)
          .add("body", json::Raw{std::exchange(answer.body, {})});
    co_await call_.reply(200, json::Writer{}.add("results", results).finish());
  }

  Task<> send_lines() {
    net::Fields headers{{"Content-Type", ndjson}, {"Cache-Control", "no-store"}};
    co_await wait_for_all(steady_now() + bulk_patience);
    // Where all are slow, none holds up another yet.
    is_streaming_ = true;
    while (unanswered_ > 0 && unsent_.empty()) co_await wake_.wait();
    if (unanswered_ == 0)
      co_return co_await send_reply(call_.hub(), call_.exchange, {200, std::move(headers), take_lines()});

    headers.emplace_back("X-Accel-Buffering", "no");
    Sender sender{call_.hub(), call_.exchange.stream(200, std::move(headers)), wake_};
    while (unanswered_ > 0) {
      if (unsent_.empty()) {
        co_await wake_.wait();
      } else if (!co_await sender.send(take_lines())) {
        co_return;
      }
    }
    co_await sender.finish(take_lines());
  }

  std::string take_lines() {
    std::string lines;
    for (const std::size_t index : std::exchange(unsent_, {})) {
      const Answer answer = std::move(answers_[index]);
      fmt::format_to(std::back_inserter(lines), R"({{"index":{},"status":{},"body":)", index, answer.status);
      lines.append(answer.body).append("}\n");
    }
    return lines;
  }

  Call& call_;
  std::vector<Answer> answers_;
  std::vector<std::size_t> unsent_;
  std::size_t unanswered_ = 0, accepted_ = 0;
  bool is_streaming_ = false;
  std::exception_ptr bug_;
  Signal wake_;
  TaskGroup tasks_;
};

}  // namespace

Task<json::Object> read_bulk(Call& call) {
  co_return json::Object{co_await call.body(), "the body",
                         call.settings->limits.json_depth + bulk_wrapping_depth};
}

std::vector<json::Object> items_in(const Limits& limits, const json::Object& body, std::string_view name,
                                   std::string_view called) {
  const std::size_t depth = limits.json_depth + bulk_wrapping_depth;
  const auto list = body.raw(name).value_or("");
  if (!list.starts_with('[')) throw body.wrong(name, "a list");
  const auto elements = json::elements(list, name, depth);
  if (elements.size() > max_bulk_items)
    throw body.wrong(name, fmt::format("a list of at most {}", max_bulk_items));

  std::vector<json::Object> items;
  items.reserve(elements.size());
  for (const std::string_view element : elements) {
    const bool by_place = called.empty() || !element.starts_with('{');
    items.emplace_back(element, by_place ? fmt::format("{}[{}]", name, items.size()) : called, depth);
  }
  return items;
}

Task<> reply_in_bulk(Call& call, std::vector<Task<Answer>> items, LastItem last) {
  BulkReply reply{call};
  co_await reply.run(std::move(items), std::move(last));
}

}  // namespace weir::rest
