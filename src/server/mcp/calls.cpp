#include "server/mcp/calls.hpp"

#include <fmt/format.h>

#include "platform/runtime/world.hpp"
#include "server/jobs/control.hpp"
#include "server/jobs/listing.hpp"
#include "server/jobs/submit.hpp"
#include "server/mcp/hand_off.hpp"

namespace weir::mcp {
namespace {

constexpr std::string_view state_purpose = "mcp_request_state";
// It is kept in the job's record, which is loaded often.
constexpr std::size_t max_call_meta_bytes = 16 * kibibyte;

std::string job_meta(const Request& request, const JobType& type) {
  json::Writer client = request.client_json();
  if (!type.bridge.empty())
    client.add("tool", type.tool == other_tools ? request.params.required_string("name") : type.tool);
  std::string meta = json::Writer{}.add("mcp", client).finish();
  if (meta.size() > max_call_meta_bytes)
    throw invalid(fmt::format("`_meta` is larger than {} bytes", max_call_meta_bytes));
  return meta;
}

std::string traceparent_of(const Request& request) {
  if (const std::string_view given = request.meta("traceparent"); given.starts_with('"'))
    return json::unquote(given);
  const net::Fields* headers = request.peer.headers;
  return std::string{headers ? net::find_header(*headers, "traceparent").value_or("") : ""};
}

// A state is good only for a repeat of the request that it was given to.
std::string state_subject(const Request& request, std::string_view state) {
  return fmt::format("{} {} {}", state, request.method, request.params.string("name").value_or(""));
}

Task<Result> conclude_call(Request& request, const Follower& follower, Follower::Stop stop, TypeRef type) {
  if (stop == Follower::Stop::ended) co_return co_await outcome(request, follower.job);
  if (!type) type = co_await request.jobs.types.find(follower.job.type);
  co_return co_await hand_off(request, follower.job, type && may_have_output_schema(*type));
}

Task<Result> conclude_task(Request& request, const Follower& follower, Follower::Stop stop) {
  if (stop == Follower::Stop::ended)
    co_return as_task_result(co_await outcome(request, follower.job), follower.job.id);
  if (!request.channel.resumes()) throw RpcError{503, "This replica is stopping. Send the request again."};
  co_await request.channel.send({{.id = follower.resume_token().text()}});
  co_return Result::none();
}

Task<Result> answer_with(Request& request, Follower& follower, TypeRef type) {
  using Stop = Follower::Stop;
  const Purpose purpose = follower.resume_token().purpose;
  const Stop stop = co_await follower.run();

  // In the modern era, hanging up is how a client cancels.
  const bool hung_up = stop == Stop::dropped && request.modern();
  // A cancel that came before the job was stored has not found it.
  const bool was_cancelled = stop == Stop::cancelled && request.label(request.id) == follower.job.ref;
  if (purpose == Purpose::call && (hung_up || was_cancelled)) co_await cancel(request.jobs, follower.job);
  if (stop == Stop::cancelled && request.revision == Revision::november_2025)
    co_await request.channel.send({{.id = last_frame_id()}});
  if (stop == Stop::dropped || stop == Stop::cancelled) co_return Result::none();
  if (stop == Stop::asking)
    co_return input_required(request, follower.job, follower.questions, follower.resume_token().told);

  if (purpose == Purpose::wait) co_return co_await wait_result(request, follower.job, follower.partials);
  if (purpose == Purpose::task) co_return co_await conclude_task(request, follower, stop);
  co_return co_await conclude_call(request, follower, stop, std::move(type));
}

}  // namespace

Task<Job> start_job(Request& request, TypeRef type, std::string_view arguments, bool is_task) {
  // The label is how notifications/cancelled finds the job. That never cancels one that outlives its request.
  const bool cancellable = !is_task && type->reply == Reply::when_done;
  // A wrapped server may tell a call with no arguments from one with none given.
  if (!type->bridge.empty() && !request.params.raw("arguments")) arguments = "null";
  Submission submission{.type = type,
                        .user = request.user(),
                        .session = request.peer.caller.session,
                        .ref = cancellable ? request.label(request.id).value_or("") : "",
                        .traceparent = traceparent_of(request),
                        .input = json::one_line(arguments),
                        .meta = job_meta(request, *type),
                        .dispatcher = &request.endpoint.services.dispatchers.here()};
  co_return std::move(*(co_await submit(request.jobs, std::move(submission))).job);
}

std::optional<Time> reply_deadline(const Request& request) {
  const auto within = request.settings->mcp.reply_within;
  return within ? std::optional{request.jobs.store.now() + *within} : std::nullopt;
}

ResumeToken resume_token_for(const Request& request, Purpose purpose, const Job& job) {
  const std::string_view token = request.meta("progressToken");
  return {.purpose = purpose,
          .request_id = std::string{request.id},
          .progress_token = is_identifier(token) ? std::string{token} : "",
          .job = job.id,
          .start = job.extent.cursor,
          .told = job.extent.cursor,
          .deadline = reply_deadline(request)};
}

Task<Result> follow(Request& request, Job job, ResumeToken resume_token, TypeRef type) {
  Follower follower{request, std::move(job), std::move(resume_token)};
  co_return co_await answer_with(request, follower, std::move(type));
}

Task<Result> resume_call(Request& request, const ResumeToken& resume_token) {
  std::optional<Follower> follower;
  std::optional<Problem> trouble;
  try {
    co_await request.charge();
    const auto permit = request.permit_from(request.endpoint.calls);
    follower.emplace(request, co_await request.job(resume_token.job), resume_token);
    co_return co_await answer_with(request, *follower, nullptr);
  } catch (const Problem& problem) {
    trouble = problem;
  }
  if (trouble->status != 429 && trouble->status != 503) {
    if (resume_token.purpose == Purpose::task) throw RpcError{*trouble};
    co_return refusal(*trouble);
  }
  // A client comes back for as long as each connection gives it an id.
  co_await request.channel.send({{.id = (follower ? follower->resume_token() : resume_token).text()}});
  co_return Result::none();
}

Task<> cancel_request(Request& request) {
  const auto label = request.label(request.params.raw("requestId").value_or(""));
  if (!label) co_return;
  JobQuery query{.filter = JobFilter::of(request.user()), .limit = 1};
  query.filter.ref = label;
  JobList found = co_await list_jobs(request.jobs, std::move(query));
  if (found.jobs.empty() || found.jobs.front().ended()) co_await request.charge();
  // First, so that whichever replica holds the request does not answer it with the job's end.
  co_await request.jobs.store.broadcast(*label);
  for (Job& job : found.jobs) co_await cancel(request.jobs, std::move(job));
}

Result input_required(const Request& request, const Job& job, const std::vector<ClientRequest>& questions,
                      Cursor told) {
  const std::string state = fmt::format("{}~{}~{}", job.id, told.text(), random_token(6));
  const std::string signature =
      request.endpoint.services.signer.sign(state_purpose, state_subject(request, state));
  Result result{.type = "input_required"};
  result.fields.add("inputRequests", json::Raw{input_requests(questions)})
      .add("requestState", fmt::format("{}~{}", signature, state));
  return result;
}

Task<std::optional<Continuation>> continuation(Request& request) {
  const std::string_view given = request.params.raw("requestState").value_or("");
  if (given.empty() || !request.modern()) co_return std::nullopt;
  const std::string text = given.starts_with('"') ? json::unquote(given) : "";
  std::string_view state = text;
  const std::string_view signature = take_until(state, '~');
  if (!request.endpoint.services.signer.verify(state_purpose, state_subject(request, state), signature))
    throw RpcError{code::invalid_params, "`requestState` is not one that Weir gave for this request"};

  Job job = co_await request.job(JobId{take_until(state, '~')});
  co_await take_responses(request, job, request.params.raw("inputResponses").value_or("{}"));
  co_return Continuation{std::move(job), Cursor::parse(take_until(state, '~')).value()};
}

}  // namespace weir::mcp
