#include "server/inbox/admission.hpp"

#include <fmt/format.h>

#include "rules/job_filter.hpp"
#include "server/files/inputs.hpp"
#include "server/jobs/payloads.hpp"

namespace weir {
namespace {

json::Object body_of(const InboxItem& item, const Limits& limits) {
  if (item.body.size() > limits.request_bytes)
    throw too_large("the body", "limits.request_bytes", limits.request_bytes);
  return json::Object{item.body, "the body", limits.json_depth};
}

User user_of(const InboxItem& item, const json::Object& body) {
  User user = named_user(body.string("user"), body.string("tenant"));
  if (partition_of(user) != partition_of_job(item.id))
    throw invalid("PostgreSQL could not read `user` and `tenant` from the body");
  return user;
}

// It counts as one item of a back end's bulk submit, since a transaction may hold any number.
Task<> submit_item(Files& files, const InboxItem& item, KeyTurns& turns) {
  const auto settings = files.jobs.settings.get();
  const json::Object body = body_of(item, settings->limits);
  const KeyTurns::Turn turn = co_await turns.wait_for_turn(body);
  std::string type = body.required_string("type");
  check_submit_fields(body);
  Submission submission = read_submission(body, settings->limits, item.submitted_at);
  submission.user = user_of(item, body);
  submission.by_back_end = submission.in_bulk = true;
  submission.inbox_id = item.id;
  if (submission.claim) throw invalid("weir.submit cannot `claim` a job, since it has no lease to give");
  submission.type = co_await files.jobs.types.get(std::move(type));

  const auto named = body.object("files");
  const Submitted submitted = co_await (named ? submit_with_files(files, std::move(submission), *named)
                                              : submit(files.jobs, std::move(submission)));
  if (submitted.job->id == item.id) co_return;
  throw Problem{409, "duplicate",
                fmt::format("job {} already has this `{}`", submitted.job->id,
                            submitted.kind == Submitted::repeat ? "idempotency_key" : "unique_key")};
}

// For a body that names nobody. The id has fixed the partition.
User nobody_in(std::size_t partition) {
  for (int number = 1;; ++number) {
    if (User user{"", fmt::format("(unknown {})", number)}; partition_of(user) == partition) return user;
  }
}

void unless_refused(const std::function<void()>& read) try { read(); } catch (const Problem&) {
  return;  // The job does without that part.
}

// With as much of the body as is valid, so that its user can find it and an operator can retry it.
Task<Job> describe_refused(Jobs& jobs, const InboxItem& item) {
  const auto settings = jobs.settings.get();
  Job job{.id = item.id, .type = "unknown", .user = nobody_in(partition_of_job(item.id).value())};
  std::string input = "null";
  unless_refused([&] {
    const json::Object body = body_of(item, settings->limits);
    unless_refused([&] { job.user = user_of(item, body); });
    unless_refused([&] {
      check_type_name(body.required_string("type"));
      job.type = body.required_string("type");
    });
    Submission given = read_submission(body, settings->limits, item.submitted_at);
    if (given.input.size() <= settings->limits_for(job.user.tenant).input_bytes)
      input = std::move(given.input);
    job.priority = given.priority;
    if (is_name(given.ref)) job.ref = given.ref;
    if (is_name(given.session)) job.session = given.session;
    if (is_name(given.concurrency_key)) job.concurrency_key = given.concurrency_key;
    if (is_name(given.unique_key)) job.unique_key = given.unique_key;
    check_tags("tags", given.tags);
    job.tags = given.tags;
  });
  if (const TypeRef type = co_await jobs.types.find(job.type)) {
    job.rules = type->rules;
    job.version = type->version;
  } else {
    job.rules.hide_input = true;
  }
  job.input = co_await stash(jobs.store, job.id, std::move(input));
  co_return job;
}

}  // namespace

bool must_keep_its_place(const InboxItem& item, const Limits& limits) {
  bool has_key = false;
  unless_refused([&] { has_key = KeyTurns::has_any_key(body_of(item, limits)); });
  return has_key;
}

Task<> admit(Files& files, const InboxItem& item, KeyTurns& turns) {
  std::optional<Problem> refusal;
  try {
    co_return co_await submit_item(files, item, turns);
  } catch (const Problem& problem) {
    if (problem.code.starts_with("store_")) throw;
    refusal = problem;
  }
  co_await files.jobs.records.create(co_await describe_refused(files.jobs, item), {.from_inbox = true},
                                     [&](Transition& change) {
                                       change.submit(PendingReason::queued);
                                       change.refuse(*refusal);
                                     });
}

}  // namespace weir
