#include "server/mcp/follower.hpp"

#include <algorithm>

#include "platform/runtime/world.hpp"
#include "rules/backoff.hpp"
#include "server/jobs/checkpoints.hpp"
#include "server/jobs/control.hpp"
#include "server/jobs/payloads.hpp"

namespace weir::mcp {
namespace {

constexpr Duration outage_pause = 500ms;
// A quicker job is answered in plain JSON, which leaves the connection open for the next call.
constexpr Duration priming_delay = 50ms;
// A replica that is draining or overloaded still lets a quick job finish.
constexpr Duration patience_under_strain = 1s;
// Each answer of weir_wait costs the model a turn, so partial results are gathered for a moment.
constexpr Duration gathering_time = 2s;
constexpr std::size_t max_partial_bytes = 64 * kibibyte, max_counted_bytes = 16 * mebibyte;
// How far a wait that is out of time may still read what is already stored.
constexpr int max_overtime_reads = 64;

std::optional<Cursor> kept_through(const Event& retrying) {
  return Cursor::parse(json::Object{retrying.data}.string("keep_through").value_or(""));
}

bool is_wrapped_call(const Job& job) { return !member_at(job.meta, {"mcp", "tool"}).empty(); }

// A legacy client that has chosen no level gets what a wrapped server sends by itself.
std::optional<LogLevel> wanted_log_level(const Request& request, const Job& job) {
  if (request.modern()) return request.log_level();
  return request.log_level().value_or(is_wrapped_call(job) ? LogLevel::debug : LogLevel::info);
}

}  // namespace

Follower::Follower(Request& request, Job followed, ResumeToken resume_token)
    : job{std::move(followed)},
      partials{.cursor = resume_token.start},
      request_{request},
      resume_token_{std::move(resume_token)},
      reader_{request.hub(),
              {.user = job.user,
               .job = job.id,
               .after = resume_token_.purpose == Purpose::wait ? resume_token_.start : resume_token_.told,
               .for_user_token = request.by_user_token()}},
      log_level_{wanted_log_level(request, job)},
      logger_{is_wrapped_call(job) ? "" : job.type},
      early_responses_{
          request.params.has("requestState") ? "" : request.params.raw("inputResponses").value_or("")},
      deadline_{resume_token_.deadline ? steady_moment(*resume_token_.deadline, request.jobs.store.now())
                                       : Instant::max()},
      priming_due_{Instant::max()},
      progress_due_{Instant::max()},
      keepalive_due_{steady_now() + request.settings->streams.keepalive},
      asks_{deadline_ > steady_now()},
      // A request that resumes has no method, and has been asked all that came before its resume token.
      has_old_questions_{!request.method.empty() && !job.questions.empty()} {
  // Clients of earlier revisions cannot read an event that has only an id.
  if (request.revision == Revision::november_2025 && request.channel.resumes()) {
    priming_due_ = steady_now() + priming_delay;
    opening_id_ = resume_token_.text();
  }
  if (!resume_token_.progress_token.empty()) {
    progress_.emplace(resume_token_.progress_token, resume_token_.progress);
    progress_due_ = steady_now() + request.settings->mcp.progress_keepalive;
  }
}

Task<Follower::Stop> Follower::run() {
  const ChannelWatch watch{request_.channel, reader_.signal()};
  const auto label = request_.label(resume_token_.request_id);
  const BroadcastRouter::Subscription cancellation{request_.endpoint.broadcast_routers.here(),
                                                   reader_.signal(),
                                                   label ? std::vector{*label} : std::vector<std::string>{}};
  const BroadcastRouter::Subscription unanswered{
      request_.endpoint.broadcast_routers.here(), reader_.signal(), {unanswered_message(job.id)}};
  for (;;) {
    if (request_.channel.closed()) co_return Stop::dropped;
    if (cancellation.has_message()) co_return Stop::cancelled;
    if (unanswered.has_message() && resume_token_.purpose != Purpose::task) co_return co_await give_up();
    bool store_down = false;
    try {
      if (const auto stop = co_await advance())
        co_return cancellation.has_message() ? Stop::cancelled : *stop;
    } catch (const Problem& problem) {
      if (problem.status != 503) throw;
      store_down = true;
    }
    const Instant now = steady_now();
    if (out_of_time(now)) {
      if (++overtime_reads_ > max_overtime_reads) co_return co_await give_up();
      const bool has_more = (reader_.behind() && !store_down) || (co_await reload_job() && job.ended());
      if (!has_more) co_return stop_as_known();
      reader_.on_missed();  // The hints of the job's last events may be late.
    }
    co_await keep_alive(now);
    if (store_down) {
      co_await reader_.signal().wait_until(
          std::min(next_duty(), now + jittered(outage_pause, random_fraction())));
    } else {
      co_await reader_.wait_until(next_duty());
    }
  }
}

// It may throw at any wait, and is then called again.
Task<std::optional<Follower::Stop>> Follower::advance() {
  if (!opened_) co_await reader_.open();
  opened_ = true;
  if (batch_.empty()) batch_ = co_await reader_.next();

  const auto is_new_question = [&](const Delivered& each) {
    return each.event->head.type == EventType::input_required && each.id.seq > resume_token_.told.seq;
  };
  std::optional<Stop> stop;
  if (asks_ && (has_old_questions_ || std::ranges::any_of(batch_, is_new_question)))
    stop = co_await deal_with_questions();

  for (Delivered& each : batch_) co_await make_whole(each);

  Frames frames;
  if (std::exchange(has_old_questions_, false) && !request_.modern()) {
    for (const ClientRequest& question : questions) frames.push_back(frame(ask(job, question)));
    asked_until_ = job.extent.head.seq;
  }
  for (const Delivered& each : batch_) take(each, frames);
  batch_.clear();
  if (!frames.empty()) co_await send(std::move(frames));

  if (reader_.done()) {
    job = co_await request_.job(job.id);
    co_return job.ended() ? Stop::ended : Stop::unfinished;
  }
  if (partials.more) co_return co_await give_up();
  co_return stop;
}

Task<std::optional<Follower::Stop>> Follower::deal_with_questions() {
  job = co_await request_.job(job.id);
  if (!early_responses_.empty()) {
    // Each counts once, since a worker that asks again did not like the answer.
    for (const std::string& key : co_await take_responses(request_, job, early_responses_))
      early_responses_ = with_member(early_responses_, {key}, "null");
  }
  auto [askable, unaskable] = co_await open_questions(request_, job);
  questions = std::move(askable);
  if (resume_token_.purpose == Purpose::task) {
    for (ClientRequest& question : questions) question.params = as_task_params(question.params, job.id);
  }

  const auto needs_client = std::ranges::find(unaskable, false, &ClientRequest::plain);
  const bool is_call = resume_token_.purpose == Purpose::call;
  if (is_call && request_.modern() && needs_client != unaskable.end()) {
    co_await cancel(request_.jobs, job);
    throw missing(needs_client->needs);
  }
  co_await turn_down(request_, job, unaskable);
  if (request_.modern() && !questions.empty()) co_return Stop::asking;
  if (is_call && questions.empty() && std::ranges::any_of(unaskable, &ClientRequest::plain))
    co_return Stop::unfinished;
  co_return std::nullopt;
}

// Fills in the large events that have to be looked into. The others go to the socket piece by piece.
Task<> Follower::make_whole(Delivered& delivered) {
  const Event& event = *delivered.event;
  if (event.head.type == EventType::retrying && resume_token_.purpose == Purpose::wait && !has_counted_void_)
    co_await count_void_partials(event);
  const bool needed =
      event.head.type == EventType::input_required ||
      (event.head.type == EventType::log && log_level_ && logger_.empty()) ||
      (event.head.type == EventType::partial_result && resume_token_.purpose == Purpose::wait);
  if (!event.is_large || !needed) co_return;
  const std::string data = co_await fill_in(request_.jobs.store, std::string{event.data});
  delivered.event = make_event(event.head, event.job, data);
}

void Follower::take(const Delivered& delivered, Frames& frames) {
  const Event& event = *delivered.event;
  if (resume_token_.purpose == Purpose::wait) keep_partial(delivered);
  if (event.head.type == EventType::progress && progress_) {
    frames.push_back(frame(progress_->report(event.data)));
    progress_due_ = steady_now() + request_.settings->mcp.progress_keepalive;
  }
  if (delivered.id.seq <= resume_token_.told.seq && event.head.type != EventType::gap) return;
  resume_token_.told = delivered.id;

  const LogLevel level = event.head.level.value_or(LogLevel::info);
  if (event.head.type == EventType::log && log_level_ && level >= *log_level_)
    frames.push_back(frame(log_notification(level, logger_, event.data)));
  if (event.head.type == EventType::input_required && !request_.modern() && delivered.id.seq > asked_until_) {
    const auto open =
        std::ranges::find(questions, json::Object{event.data}.required_string("key"), &ClientRequest::key);
    if (open != questions.end()) frames.push_back(frame(ask(job, *open)));
  }
}

// Only the first restart after a wait began can reach back into what earlier waits gave.
Task<> Follower::count_void_partials(const Event& retrying) {
  if (const auto kept = kept_through(retrying)) {
    const auto lost = co_await standing_results(request_.jobs.store, job, kept->seq, resume_token_.start.seq,
                                                max_counted_bytes);
    given_and_void_ = lost ? std::optional{lost->size()} : std::nullopt;
  }
  has_counted_void_ = true;
}

void Follower::void_partials(const Event& retrying) {
  const auto kept = kept_through(retrying);
  if (!kept) {
    partials = {.voided = true};
    return;
  }
  for (; !partials.ids.empty() && partials.ids.back() > kept->seq; partials.ids.pop_back()) {
    partials.bytes -= partials.data.back().size();
    partials.data.pop_back();
  }
  partials.voided |= !given_and_void_;
  partials.void_results = given_and_void_.value_or(0);
}

void Follower::keep_partial(const Delivered& delivered) {
  const Event& event = *delivered.event;
  if (partials.more || delivered.id.seq <= partials.cursor.seq) return;
  if (event.head.type == EventType::retrying) void_partials(event);
  if (event.head.type == EventType::partial_result) {
    const std::size_t size = event.data.size();
    partials.more = !partials.data.empty() && partials.bytes + size > max_partial_bytes;
    if (partials.more) return;
    partials.data.emplace_back(event.data);
    partials.ids.push_back(delivered.id.seq);
    partials.bytes += size;
    deadline_ = std::min(deadline_, steady_now() + gathering_time);
  }
  partials.cursor = delivered.id;
}

Task<> Follower::keep_alive(Instant now) {
  Frames frames;
  if (now >= progress_due_) {
    frames.push_back(frame(progress_->repeat()));
    progress_due_ = now + request_.settings->mcp.progress_keepalive;
  }
  if (!frames.empty() || request_.channel.blocked() || now >= std::min(priming_due_, keepalive_due_))
    co_await send(std::move(frames));
}

Task<> Follower::send(Frames frames) {
  keepalive_due_ = steady_now() + request_.settings->streams.keepalive;
  if (std::exchange(priming_due_, Instant::max()) != Instant::max())
    frames.insert(frames.begin(), Frame{{}, opening_id_});
  return request_.channel.send(std::move(frames));
}

// False if the store is down.
Task<bool> Follower::reload_job() try {
  job = co_await request_.job(job.id);
  co_return true;
} catch (const Problem& problem) {
  if (problem.status != 503) throw;
  co_return false;
}

// The job may have ended since it was last loaded; with the store down, what is known of it will do.
Task<Follower::Stop> Follower::give_up() {
  co_await reload_job();
  co_return stop_as_known();
}

Frame Follower::frame(std::string message) {
  if (progress_) resume_token_.progress = progress_->last();
  const bool resumable = !request_.modern() && request_.channel.resumes();
  return {std::move(message), resumable ? resume_token_.text() : ""};
}

bool Follower::out_of_time(Instant now) {
  const Condition& condition = request_.jobs.condition;
  const bool strained = condition.draining() || condition.level() == LoadLevel::overloaded;
  if (strained && resume_token_.purpose != Purpose::task)
    deadline_ = std::min(deadline_, now + patience_under_strain);
  return now >= deadline_ || condition.closing();
}

Instant Follower::next_duty() const {
  return std::min({deadline_, priming_due_, progress_due_, keepalive_due_});
}

}  // namespace weir::mcp
