#include "server/schedules/schedules.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/base/crypto.hpp"
#include "platform/base/json_edit.hpp"
#include "platform/base/time_zone.hpp"

namespace weir {
namespace {

constexpr const char* schedules_collection = "schedules";
constexpr std::size_t described_at_once = 32, upcoming_shown = 5;
constexpr int max_state_conflicts = 16;

const Schedule* configured_schedule(const Settings& settings, const std::string& name) {
  const auto found = std::ranges::find(settings.schedules, name, &Schedule::name);
  return found == settings.schedules.end() ? nullptr : &*found;
}

Document document_of(const Schedule& schedule, std::optional<Time> made_at) {
  return {schedule.name,
          json::Writer{}.add("schedule", schedule_json(schedule)).add("made_at", made_at).finish()};
}

std::string revision_of(const Document& document) {
  return to_base64url(sha256(document.value).substr(0, 12));
}

Task<KnownSchedule> parse_with_zone(Document document) {
  const json::Object stored{document.value, "a stored schedule"};
  Schedule schedule = parse_schedule(document.key, stored.raw("schedule").value_or(""));
  const cctz::time_zone zone = load_time_zone(schedule.timezone);
  co_return KnownSchedule{std::move(schedule), zone, revision_of(document),
                          parse_time(stored.string("made_at").value_or(""))};
}

Problem unknown_schedule(std::string_view name) {
  return not_found(fmt::format("there is no schedule `{:.128}`", name));
}

}  // namespace

Submission submission_of(const ScheduledJob& job) {
  return {.user = job.user,
          .session = job.session,
          .ref = job.ref,
          .tags = job.tags,
          .priority = job.priority,
          .input = job.input,
          .concurrency_key = job.concurrency_key,
          .unique_key = job.unique_key};
}

Task<KnownSchedule> Schedules::parse(Document document) {
  return run_on(*thread_, parse_with_zone(std::move(document)));
}

Task<std::optional<KnownSchedule>> Schedules::find(std::string name) {
  const auto settings = jobs_.settings.get();
  if (const Schedule* schedule = configured_schedule(*settings, name))
    co_return co_await parse(document_of(*schedule, std::nullopt));
  auto stored = co_await jobs_.store.get_document(schedules_collection, name, jobs_.store.now());
  if (!stored) co_return std::nullopt;
  co_return co_await parse({std::move(name), std::move(*stored)});
}

Task<KnownSchedule> Schedules::get(std::string name) {
  auto schedule = co_await find(name);
  if (!schedule) throw unknown_schedule(name);
  co_return std::move(*schedule);
}

Task<std::vector<Document>> Schedules::list() {
  auto documents = co_await jobs_.store.list_documents(schedules_collection, jobs_.store.now());
  const auto settings = jobs_.settings.get();
  std::erase_if(documents, [&](const Document& each) { return configured_schedule(*settings, each.key); });
  for (const Schedule& schedule : settings->schedules) documents.push_back(document_of(schedule, {}));
  std::ranges::sort(documents, {}, &Document::key);
  co_return documents;
}

Task<std::map<std::string, std::string>> Schedules::revisions() {
  std::map<std::string, std::string> found;
  for (const Document& document : co_await list()) found[document.key] = revision_of(document);
  co_return found;
}

Task<VersionedDocument> Schedules::read_state(const std::string& name) {
  return VersionedDocument::read(jobs_.store, "schedule_state." + name);
}

Task<std::string> Schedules::describe(KnownSchedule schedule) {
  ScheduleState state = ScheduleState::decode((co_await read_state(schedule.name)).text());
  state.adopt(schedule.revision, schedule.made_at.value_or(jobs_.store.now()));
  std::optional<json::Writer> last_tick;
  if (const auto& tick = state.last_tick) {
    last_tick.emplace().add("at", tick->at).add("outcome", tick_outcomes[tick->outcome]);
    last_tick->add_if("cause", tick->cause);
  }
  std::vector<Time> upcoming;
  while (!state.paused && upcoming.size() < upcoming_shown)
    upcoming.push_back(schedule.cron.next(upcoming.empty() ? state.through : upcoming.back(), schedule.zone));
  co_return schedule_json(schedule)
      .add("in_settings", !schedule.made_at)
      .add("paused", state.paused)
      .add("next_at", upcoming.empty() ? std::nullopt : std::optional{upcoming.front()})
      .add("upcoming", upcoming)
      .add("last_tick", last_tick)
      .add("last_job", state.last_job.empty() ? std::nullopt : std::optional{state.last_job})
      .finish();
}

Task<std::vector<std::string>> Schedules::describe_all() {
  std::vector<Document> documents = co_await list();
  std::vector<std::string> described;
  for (auto next = documents.begin(); next != documents.end();) {
    std::vector<Task<std::string>> some;
    for (; next != documents.end() && some.size() < described_at_once; ++next)
      some.push_back(describe(co_await parse(std::move(*next))));
    std::ranges::move(co_await all(std::move(some)), std::back_inserter(described));
  }
  co_return described;
}

Task<KnownSchedule> Schedules::put(Schedule schedule) {
  refuse_if_configured(schedule.name);
  // Rounded up, since it is stored to the millisecond, and no earlier tick is owed.
  Document document = document_of(schedule, std::chrono::ceil<std::chrono::milliseconds>(jobs_.store.now()));
  KnownSchedule known = co_await parse(document);
  Submission submission = submission_of(schedule.job);
  submission.type = co_await jobs_.types.get(schedule.job.type);
  co_await check_fit(jobs_, submission);

  auto old = co_await jobs_.store.get_document(schedules_collection, schedule.name, jobs_.store.now());
  if (!old) {
    co_await add(std::move(document));
  } else if (json::member_at(*old, {"schedule"}) != json::member_at(document.value, {"schedule"})) {
    co_await jobs_.store.put_document(schedules_collection, std::move(document), jobs_.store.now());
  } else {
    co_await jobs_.store.confirm({});
    known = co_await parse({schedule.name, std::move(*old)});
  }
  co_await jobs_.store.broadcast(std::string{changed_prefix} + schedule.name);
  co_return known;
}

Task<> Schedules::set_paused(const KnownSchedule& schedule, bool paused) {
  co_await change_state(schedule, [&](ScheduleState& state) { state.set_paused(paused, jobs_.store.now()); });
}

Task<Submitted> Schedules::run_now(const KnownSchedule& schedule, std::string idempotency_key) {
  Submission submission = submission_of(schedule.job);
  if (schedule.overlap == Overlap::skip) {
    const auto state = ScheduleState::decode((co_await read_state(schedule.name)).text());
    if (state.open && state.open->log_head)
      throw store_problem("store_busy", "a tick is just making its job");
    auto last = co_await jobs_.records.find(state.last_job);
    if (last && !last->ended())
      co_return Submitted{std::make_unique<Job>(std::move(*last)), Submitted::duplicate};
    // So that runs which are asked for together make one job.
    if (submission.unique_key.empty()) submission.unique_key = "schedule:" + schedule.name;
  }
  submission.type = co_await jobs_.types.get(schedule.job.type);
  submission.meta = json::Writer{}.add("schedule", schedule.name).add("tick", jobs_.store.now()).finish();
  submission.idempotency_key = std::move(idempotency_key);
  Submitted submitted = co_await submit(jobs_, std::move(submission));
  if (!submitted.job->ended())
    co_await change_state(schedule, [&](ScheduleState& state) { state.last_job = submitted.job->id; });
  co_return submitted;
}

Task<> Schedules::change_state(const KnownSchedule& schedule, std::function<void(ScheduleState&)> change) {
  for (int conflicts = 0; conflicts < max_state_conflicts; ++conflicts) {
    VersionedDocument stored = co_await read_state(schedule.name);
    ScheduleState state = ScheduleState::decode(stored.text());
    change(state);
    // The broadcast also has this state erased, if the schedule has been deleted meanwhile.
    if (co_await stored.replace(state.encode()))
      co_return co_await jobs_.store.broadcast(std::string{changed_prefix} + schedule.name);
  }
  throw store_problem("store_busy", fmt::format("the schedule {} is changing too often", schedule.name));
}

Task<> Schedules::add(Document document) {
  Store& store = jobs_.store;
  const CountLimit limit = jobs_.settings.get()->limits.schedules;
  if (!limit) co_return co_await store.put_document(schedules_collection, std::move(document), store.now());

  if (std::ssize(co_await store.list_documents(schedules_collection, store.now())) < *limit) {
    if (!co_await store.add_document(schedules_collection, document.key, document.value))
      co_return co_await store.put_document(schedules_collection, std::move(document), store.now());
    // Others may have been added at the same moment.
    if (std::ssize(co_await store.list_documents(schedules_collection, store.now())) <= *limit) co_return;
    co_await erase(document.key);
  }
  throw refuse({.limit = "limits.schedules",
                .detail = fmt::format("there may be only {} schedules", *limit),
                .hint = "Delete a schedule that is no longer used."});
}

Task<> Schedules::remove(std::string name) {
  refuse_if_configured(name);
  if (!co_await jobs_.store.get_document(schedules_collection, name, jobs_.store.now()))
    throw unknown_schedule(name);
  co_await erase(std::move(name));
}

Task<std::size_t> Schedules::remove_all_of(std::function<bool(const User&)> is_meant) {
  std::size_t removed = 0;
  for (const Document& each : co_await jobs_.store.list_documents(schedules_collection, jobs_.store.now())) {
    const std::string_view job = json::member_at(each.value, {"schedule", "job"});
    if (!is_meant({json::text_at(job, {"tenant"}), json::text_at(job, {"user"})})) continue;
    co_await erase(each.key);
    ++removed;
  }
  co_return removed;
}

Task<> Schedules::erase(std::string name) {
  co_await jobs_.store.erase_document(schedules_collection, name);
  VersionedDocument state = co_await read_state(name);
  co_await state.erase();
  co_await jobs_.store.broadcast(std::string{changed_prefix} + name);
}

void Schedules::refuse_if_configured(const std::string& name) const {
  if (configured_schedule(*jobs_.settings.get(), name) == nullptr) return;
  throw Problem{409, "schedule_in_settings",
                fmt::format("the settings file declares {}; change it there", name)};
}

}  // namespace weir
