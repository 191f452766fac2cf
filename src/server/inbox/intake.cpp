#include "server/inbox/intake.hpp"

#include "platform/log/log.hpp"
#include "server/inbox/admission.hpp"

namespace weir {
namespace {

constexpr std::size_t items_at_once = 128;
// If a replica dies with the turn, the next waits this long. Two that overlap still make each job once.
constexpr Duration longest_turn = 3s;
constexpr const char* turn_number = "inbox";

// True if there may be more.
Task<bool> take_some(Files& files) {
  Store& store = files.jobs.store;
  if ((co_await store.list_inbox(1, 0)).empty()) co_return false;
  const Time now = store.now(), end = now + longest_turn;
  const Adjustment take{.required = {.most = as_number(now)}, .forced = Bounds::exactly(as_number(end))};
  if (!take.required.holds(co_await store.adjust(turn_number, take, end, now))) co_return false;

  const auto items =
      co_await store.list_inbox(items_at_once, files.jobs.settings.get()->limits.request_bytes);
  KeyTurns turns;
  std::vector<Task<>> admissions;
  admissions.reserve(items.size());
  for (const InboxItem& item : items) admissions.push_back(admit(files, item, turns));
  auto outcomes = co_await settle(std::move(admissions));
  co_await store.adjust(turn_number, {.required = take.forced, .forced = Bounds::exactly(0)}, end, now);
  for (Outcome<void>& outcome : outcomes) outcome.take();
  co_return true;
}

Task<> take_through(Files& files, JobId id) {
  const Instant deadline = steady_now() + 2 * longest_turn;
  do {
    if (steady_now() > deadline)
      throw store_problem("store_busy", "the job waits behind many others that came through weir.submit");
    if (!co_await take_some(files)) co_await sleep_for(10ms);
  } while (co_await files.jobs.store.find_in_inbox(id, 0));
}

}  // namespace

Task<> keep_emptying_inbox(Files& files, Background& background) {
  const auto interval = files.jobs.store.inbox_interval();
  for (bool more = false;
       interval && (more ? !background.stopping() : co_await background.sleep_for(*interval));) {
    try {
      more = !files.jobs.condition.closing() && co_await take_some(files);
    } catch (const Problem& problem) {
      more = false;
      log::debug("the inbox must wait", json::Writer{}.add("cause", problem.detail));
    }
  }
}

Task<> admit_from_inbox(Files& files, JobId id) {
  Store& store = files.jobs.store;
  const auto item = co_await store.find_in_inbox(id, files.jobs.settings.get()->limits.request_bytes);
  if (!item) co_return;
  if (must_keep_its_place(*item, files.jobs.settings.get()->limits))
    co_return co_await take_through(files, id);
  KeyTurns turns;
  Outcome<void> outcome;
  co_await outcome.capture(admit(files, *item, turns));
  if (outcome.has_failed() && co_await store.find_in_inbox(id, 0)) outcome.take();
}

}  // namespace weir
