// What the store applies: the life cycle of a job.
#include "model/ledger.hpp"

#include <algorithm>

#include "model/limits.hpp"
#include "model/violation.hpp"
#include "platform/base/json_edit.hpp"

namespace weir::model {
namespace {

using Status = Job::Status;

std::string_view type_of_code(char code) {
  switch (code) {
    case 'q': return "job.queued";
    case 's': return "job.started";
    case 'r': return "job.retrying";
    case 'l': return "job.log";
    case 'p': return "job.partial_result";
    case 'k': return "job.checkpoint";
    case 'f': return "job.file";
    case 'z': return "job.sleeping";
    case 'w': return "job.awaiting";
    case '?': return "job.input_required";
    case 'i': return "job.input";
    case 'C': return "job.completed";
    case 'F': return "job.failed";
    case 'X': return "job.canceled";
    case 'g': return "system.gap";
    default: return "unknown";
  }
}

// A line is `CODE[!] ATTEMPT MICROSECONDS LEVEL DATA`.
Event read_line(std::string_view line) {
  const std::string_view mark = take_until(line, ' ');
  Event event{.type = std::string{type_of_code(mark.front())}, .is_internal = mark.ends_with('!')};
  event.attempt = parse_number<std::int64_t>(take_until(line, ' ')).value();
  event.time = Time{Duration{parse_number<std::int64_t>(take_until(line, ' ')).value()}};
  take_until(line, ' ');
  event.data = line;
  return event;
}

// Stored progress is `ATTEMPT MICROSECONDS POLICY DATA`.
std::string read_progress(std::string_view stored) {
  for (int field = 0; field < 3; ++field) take_until(stored, ' ');
  return std::string{stored};
}

// A large payload is stored apart, and its line holds only a reference.
bool is_stored_apart(const Event& event) { return event.data.find('\x01') != std::string::npos; }

bool comes_from_worker(const Event& event) {
  // Weir's own logs are sentences, and its own failures have a reason. The workload's are neither.
  if (event.type == "job.log") return !event.data.starts_with('"');
  if (event.type == "job.failed") return json::member_at(event.data, {"reason"}).empty();
  if (event.type == "job.retrying") return json::text_at(event.data, {"reason"}) == "failed";
  return event.type != "job.queued" && event.type != "job.started" && event.type != "job.input" &&
         event.type != "job.canceled" && event.type != "job.file" && event.type != "system.gap";
}

void require_status(const Job& job, const Event& event, bool is_right) {
  require(is_right, property::life_cycle, "{} of {} may not follow {}", event.type, job.id,
          job.last_event != nullptr ? job.last_event->type : "nothing");
}

// Checked at once, since a later cancel would hide a parent that nothing wakes.
void require_word_to_parent(const History& history, const Job& child, const std::vector<Write>& commit) {
  const Job& parent = history.jobs.at(child.parent);
  const auto is_unfinished = [&](const auto& each) { return history.jobs.at(each.second).is_unfinished(); };
  const auto moves_parent = [&](const Write& write) {
    return write.job == parent.id && !write.state.empty();
  };
  require(!parent.is_unfinished() || std::ranges::any_of(parent.children, is_unfinished) ||
              std::ranges::any_of(commit, moves_parent),
          property::long_work, "the last child of {} has ended, and has left it as it was", parent.id);
}

void follow_webhooks(Job& job, std::string_view state) {
  job.owes_webhook = false;
  for (const std::string_view delivery : json::elements_of(json::member_at(state, {"deliveries"}))) {
    job.owes_webhook = true;
    job.has_repeated_webhook |= json::Object{delivery}.integer("tries") > 1;
  }
}

}  // namespace

std::uint64_t number_in(std::string_view cursor) {
  take_until(cursor, '.');
  return parse_number<std::uint64_t>(cursor).value();
}

void Ledger::note_clock_error(Duration error, Duration reading_age) {
  require(error <= clock_leaps_ + std::max(slowest_reading, reading_age), property::life_cycle,
          "a replica's time is {} ms from the store's", to_ms(error));
  worst_clock_error_ = std::max(worst_clock_error_, error);
}

void Ledger::apply(const std::vector<Write>& commit, Time now) {
  for (const Write& write : commit) {
    Job& job = write.description.empty() ? history_.jobs.at(write.job) : create(write);
    if (write.progress) {
      job.progress = read_progress(*write.progress);
      records_.at(job.id).progress.insert(job.progress);
    }
    require((write.description + write.lines).find(unfit_mark) == std::string::npos, property::life_cycle,
            "{} was stored with a value that does not fit its schema", job.id);
    if (!write.state.empty()) {
      follow_files(job, write);
      follow_version(job, write);
      follow_webhooks(job, write.state);
    }
    auto lines_left = static_cast<std::uint64_t>(std::ranges::count(write.lines, '\n'));
    for (std::string_view rest = write.lines; !rest.empty();) {
      Event event = read_line(take_until(rest, '\n'));
      event.number = number_in(write.head) - --lines_left;
      event.id = write.head.substr(0, write.head.find('.') + 1) + std::to_string(event.number);
      add_event(job, std::move(event), write);
    }
    if (!write.description.empty()) check_limits_of_submit(history_, rules_, job);
    if (write.erases && !job.is_erased) erase(job, now);
    if (!job.is_unfinished() && !write.state.empty())
      follow_link(job, json::text_at(write.state, {"retried_as"}));
    require(write.description.empty() || job.retry_of.empty() ||
                std::ranges::count(commit, job.retry_of, &Write::job) > 0,
            property::one_end, "the commit that makes {} does not link {} to it", job.id, job.retry_of);
    if (!write.lines.empty() && !job.is_unfinished() && !job.parent.empty())
      require_word_to_parent(history_, job, commit);
    show_to_selections(job);
  }
}

std::shared_ptr<const Selection> Ledger::select(Filter filter) {
  std::erase_if(selections_, std::mem_fn(&std::weak_ptr<Selection>::expired));
  auto selection = std::make_shared<Selection>(std::move(filter), history_);
  selections_.push_back(selection);
  return selection;
}

void Ledger::show_to_selections(const Job& job) {
  for (const auto& each : selections_) {
    if (const auto selection = each.lock()) selection->observe(job);
  }
}

Job& Ledger::create(const Write& write) {
  const auto field = [&](std::initializer_list<std::string_view> path) {
    return json::text_at(write.description, path);
  };
  Job& job = history_.jobs[write.job] = {.id = write.job,
                                         .type = field({"type"}),
                                         .parent = field({"parent", "id"}),
                                         .concurrency_key = field({"concurrency_key"}),
                                         .unique_key = field({"unique_key"}),
                                         .tag = field({"input", "json", "tag"}),
                                         .user = write.user,
                                         .retry_of = field({"retry_of"})};
  job.created_at =
      Time{Duration{parse_number<std::int64_t>(json::member_at(write.description, {"created"})).value()}};
  for (const std::string_view tag : json::elements_of(json::member_at(write.description, {"tags"})))
    job.tags.insert(json::unquote(tag));
  std::string& trace =
      records_.try_emplace(job.id, Record{job.user, job.retry_of, job.unique_key}).first->second.trace;
  if (const auto asked = traces_asked_.find(field({"receipt", "key"})); asked != traces_asked_.end())
    trace = asked->second;
  if (!job.parent.empty()) {
    trace = records_.at(job.parent).trace;
    Job& parent = history_.jobs.at(job.parent);
    const std::string key = field({"parent", "key"});
    require(parent.children.emplace(key, job.id).second, property::long_work,
            "the child `{}` of {} was made twice", key, parent.id);
    require(parent.user == job.user, property::privacy, "{} is not of its parent's user", job.id);
    job.inherits_version = job.type == parent.type;
    job.version = parent.version;
  }

  const std::string key = field({"receipt", "key"});
  if (!job.retry_of.empty()) account_for_successor(job, key);
  if (key.empty()) return job;
  const bool is_tick = key.starts_with("schedule:");
  if (is_tick) check_not_paused(field({"meta"}));
  const std::string origin = is_tick ? field({"meta"}) : key;
  const std::string earlier = std::exchange(history_.jobs_by_origin[job.user + ' ' + origin], job.id);
  // A key lasts as long as its job.
  require(earlier.empty() || history_.jobs.at(earlier).is_erased, property::one_end,
          "{} and {} were both made for `{}`", earlier, job.id, origin);
  return job;
}

void Ledger::add_event(Job& job, Event event, const Write& write) {
  const Event*& head = history_.heads[job.user];
  event.job = job.id;
  event.user = job.user;
  event.stored_at = now();
  event.previous_of_job = job.last_event;
  event.previous_of_user = head;
  Event& kept = events_.emplace_back(std::move(event));
  on_event_(kept);
  require(events_by_id_.emplace(kept.id, &kept).second, property::delivery, "the id {} names two events",
          kept.id);
  require(job.is_unfinished(), property::one_end, "{} has {} after its end", job.id, kept.type);

  // A resumed job is born with the old one's results and checkpoints.
  const bool is_inherited = !write.description.empty();
  if (!is_inherited && comes_from_worker(kept)) match_with_sent(job, kept);
  if (is_stored_apart(kept)) kept.data.clear();
  step(job, kept, write);
  head = job.last_event = &kept;
}

// Under a lease the store must hold just what its worker sent, once and in order.
void Ledger::match_with_sent(Job& job, Event& event) {
  require(job.status == Status::running, property::one_attempt, "{} of {} was stored with no lease in force",
          event.type, job.id);
  Run& run = runs_.at(job.lease);
  const std::string type = event.type == "job.retrying" ? "job.failed" : event.type;
  const bool is_verbatim = type == "job.log" || type == "job.partial_result" || type == "job.completed";
  const auto matches = [&](const Sent& sent) {
    if (type == "job.checkpoint" && sent.type == type)
      return json::text_at(sent.data, {"key"}) == json::text_at(event.data, {"key"});
    return sent.type == type && (!is_verbatim || is_stored_apart(event) || sent.data == event.data);
  };
  auto sent = run.sent.begin() + static_cast<std::ptrdiff_t>(job.next_report);
  if (std::exchange(job.may_skip_reports, false)) {
    // The worker goes on after what it knows to be acknowledged, which the store has held.
    sent = run.sent.begin() + static_cast<std::ptrdiff_t>(run.stored);
    const auto earliest = run.sent.begin() + static_cast<std::ptrdiff_t>(job.next_report);
    while (sent != earliest && (sent == run.sent.end() || !matches(*sent))) --sent;
  }
  require(sent != run.sent.end() && matches(*sent), property::one_attempt,
          "{} {:.60} of {} is not what the holder of its lease sent next, which is {:.60}", event.type,
          event.data, job.id, sent == run.sent.end() ? "nothing" : sent->type + ' ' + sent->data);
  job.next_report = static_cast<std::size_t>(sent - run.sent.begin()) + 1;
  run.stored = std::max(run.stored, job.next_report);
  if (is_verbatim) event.data = sent->data;
  if (type == "job.checkpoint")
    job.checkpoints[json::text_at(sent->data, {"key"})] = json::member_at(sent->data, {"value"});
}

void Ledger::step(Job& job, Event& event, const Write& write) {
  const std::string& type = event.type;
  require_status(job, event, (type == "job.queued") == (job.status == Status::unborn));
  if (type == "job.input_required") job.open_question = json::text_at(event.data, {"key"});
  const std::string answered = type == "job.input" ? json::text_at(event.data, {"key"}) : "";
  if (!answered.empty()) records_.at(job.id).answered.insert(answered);
  if (answered == job.open_question || type == "job.retrying" || event.is_final()) job.open_question.clear();
  if (type == "job.queued") {
    job.status = Status::pending;
    job.not_before = parse_time(json::text_at(event.data, {"run_at"}));
  } else if (type == "job.started") {
    start(job, event, write.lease);
  } else if (type == "job.retrying") {
    start_over(job, event);
  } else if (type == "job.checkpoint") {
    job.last_checkpoint = &event;
  } else if (type == "system.gap") {
    require(tails_lost_ > 0, property::durability, "reports of {} were lost, though the store lost nothing",
            job.id);
    job.may_skip_reports = true;
  } else if (event.is_final()) {
    end(job, event);
  } else if (type == "job.sleeping" || type == "job.awaiting" ||
             (type == "job.input_required" && json::member_at(event.data, {"park"}) == "true")) {
    job.status = Status::waiting;
    job.waiting_for = type == "job.sleeping" ? "time" : type == "job.awaiting" ? "children" : "input";
    job.not_before = parse_time(json::text_at(event.data, {"until"}));
  }
}

void Ledger::start(Job& job, const Event& event, const std::string& lease) {
  require_status(job, event, job.status == Status::pending);
  require(event.time + clock_doubt() >= job.not_before.value_or(Time{}), property::life_cycle,
          "{} started before its time", job.id);
  job.attempt += job.next_start_spends_attempt ? 1 : 0;
  require(event.attempt == job.attempt && job.attempt <= rules_.types.at(job.type).attempts, property::limits,
          "{} started attempt {}, and should be at {} of {}", job.id, event.attempt, job.attempt,
          rules_.types.at(job.type).attempts);
  job.status = Status::running;
  job.not_before.reset();
  job.has_key = true;
  job.lease = lease;
  job.next_report = 0;
  job.may_skip_reports = false;

  Run run{.checkpoints = job.checkpoints, .version = job.version, .tails_lost_before = tails_lost_};
  for (const auto& [key, child] : job.children) run.child_outcomes[key] = history_.jobs.at(child).outcome;
  runs_.emplace(lease, std::move(run));
  if (!job.outlived_lost_tail) history_.starts[job.type].push_back(event.time);
  check_limits_of_start(history_, rules_, job, clock_doubt());
}

void Ledger::start_over(Job& job, Event& event) {
  const std::string reason = json::text_at(event.data, {"reason"});
  job.next_start_spends_attempt = reason == "failed" || reason == "lease_lost" || reason == "timeout";
  const bool was_running = job.next_start_spends_attempt || reason == "released";
  require_status(job, event, job.status == (was_running ? Status::running : Status::waiting));
  require(event.time >= job.not_before.value_or(Time{}), property::long_work, "{} was woken early", job.id);
  for (const auto& [key, child] : job.children) {
    require(reason != "children_ended" || !history_.jobs.at(child).is_unfinished(), property::long_work,
            "{} was woken before its child `{}` had ended", job.id, key);
  }
  job.status = Status::pending;
  job.not_before.reset();
  event.keep_through = job.last_checkpoint != nullptr ? job.last_checkpoint->id : "";
}

void Ledger::end(Job& job, Event& event) {
  require(event.type != "job.canceled" || account_for_cancel(job), property::life_cycle,
          "{} was canceled, though nobody asked", job.id);
  const std::string reason = json::text_at(event.data, {"reason"});
  job.is_dead = event.type == "job.failed" &&
                (reason == "lease_lost" || reason == "timeout" || reason == "interrupted" ||
                 json::member_at(event.data, {"retry"}) == "true");
  require(!job.is_dead || job.attempt == rules_.types.at(job.type).attempts, property::life_cycle,
          "{} was given up with attempts left", job.id);
  job.status = Status::ended;
  job.outcome = event.type.substr(4);
  if (event.type == "job.failed") job.cause = cause_of(job.type, json::text_at(event.data, {"message"}));
  job.ended_at = event.time;
  event.final_progress = job.progress;
  records_.at(job.id).endings.push_back(&event);
}

void Ledger::erase(Job& job, Time now) {
  require(!job.is_unfinished(), property::one_end, "{} was erased without an end", job.id);
  const bool is_due =
      job.parent.empty()
          ? now + clock_doubt() >= job.ended_at + (job.is_dead ? rules_.keep_dead : rules_.keep_ended)
          : has_vanished(job.parent);
  require(is_due || was_erasure_asked_by_name(job) ||
              (job.parent.empty() && credit_operation("erase", job) != nullptr),
          property::durability, "{} was erased before its retention ended", job.id);
  job.is_erased = true;
  vanished_.insert(job.id);
  erased_through_[job.user] = std::max(erased_through_[job.user], job.last_event->number);
}

void Ledger::lose_tail(History kept) {
  ++tails_lost_;
  last_tail_lost_at_ = now();
  for (const auto& [user, head] : history_.heads) {
    const Event* last_kept = kept.heads.contains(user) ? kept.heads.at(user) : nullptr;
    for (const Event* event = head; event != last_kept; event = event->previous_of_user)
      lost_events_.insert(event->id);
  }
  for (const auto& [id, job] : history_.jobs) {
    if (!kept.jobs.contains(id)) vanished_.insert(id);
  }
  history_ = std::move(kept);
  for (auto& [id, job] : history_.jobs) job.outlived_lost_tail = true;
  for (const auto& each : selections_) {
    if (const auto selection = each.lock()) selection->note_lost_tail(history_);
  }
}

}  // namespace weir::model
