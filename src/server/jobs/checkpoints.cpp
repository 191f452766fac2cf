#include "server/jobs/checkpoints.hpp"

#include <fmt/format.h>

#include "rules/event_line.hpp"
#include "rules/job_json.hpp"
#include "rules/reference.hpp"
#include "server/jobs/payloads.hpp"

namespace weir {
namespace {

constexpr std::size_t log_page_bytes = 256 * kibibyte;

// A checkpoint makes the partial results before it stand, and a job.retrying voids those since the last one.
class StandingResults {
 public:
  void add(const EventLine& event) {
    if (event.head.type == EventType::partial_result) bytes_ += full_size(results.emplace_back(event.data));
    if (event.head.type == EventType::checkpoint) kept_ = {results.size(), bytes_};
    if (event.head.type != EventType::retrying) return;
    results.resize(kept_.first);
    bytes_ = kept_.second;
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  std::vector<std::string> results;

 private:
  std::size_t bytes_ = 0;
  std::pair<std::size_t, std::size_t> kept_;
};

void inherit(Transition& change, const std::string& name, const Payload& text) {
  const std::string key = name.substr(1);
  switch (static_cast<Attached>(name.front())) {
    case Attached::checkpoint:
      return change.checkpoint({EventType::checkpoint, 0, change.now()}, key, text, {});
    case Attached::note: return change.add_note(text);
    case Attached::question: return change.inherit_question(key, text);
    case Attached::child:
      return change.inherit_child(key,
                                  text.text == outcome_of_child_to_redo ? std::nullopt : std::optional{text});
  }
}

}  // namespace

Task<CheckpointBudget> CheckpointBudget::check(Store& store, const Job& job, const Limits& limits,
                                               std::span<const EventLine> events) {
  std::vector<CheckpointData> checkpoints;
  std::vector<std::string> names;
  for (const EventLine& event : events) {
    if (event.head.type != EventType::checkpoint) continue;
    names.push_back(
        attachment_name(Attached::checkpoint, checkpoints.emplace_back(read_checkpoint(event.data)).key));
  }
  CheckpointBudget budget;
  if (names.empty()) co_return budget;
  if (job.checkpoints.count > 0) {
    for (const auto& [name, text] : co_await store.attachments(job.id, std::move(names)))
      budget.sizes_[name.substr(1)] = full_size(text);
  }

  CheckpointTotals totals = job.checkpoints;
  CheckpointBudget trial = budget;
  for (const CheckpointData& checkpoint : checkpoints) {
    totals.add(checkpoint.value.size(), trial.replace(checkpoint));
    if (checkpoint.note) totals.add_note(checkpoint.note->size());
  }
  if (totals.count > job.checkpoints.count && std::cmp_greater(totals.count, limits.checkpoints_per_job)) {
    throw refuse(
        {.status = 413,
         .code = "too_large",
         .limit = "limits.checkpoints_per_job",
         .detail = fmt::format("a job may have only {} checkpoints (limits.checkpoints_per_job)",
                               limits.checkpoints_per_job),
         .hint = "Use one key again for a position that moves on, or split the work among children."});
  }
  if (totals.bytes > job.checkpoints.bytes && totals.bytes > limits.checkpoint_bytes)
    throw too_large("the sum of the job's checkpoints", "limits.checkpoint_bytes", limits.checkpoint_bytes);
  co_return budget;
}

std::optional<std::size_t> CheckpointBudget::replace(const CheckpointData& checkpoint) {
  const auto [size, is_new] = sizes_.try_emplace(checkpoint.key);
  const std::size_t old_size = std::exchange(size->second, checkpoint.value.size());
  return is_new ? std::nullopt : std::optional{old_size};
}

Task<EarlierWork> earlier_work(Store& store, const Job& job) {
  if (job.checkpoints.bytes == 0 && job.children.count == 0) co_return EarlierWork{};
  Attachments all = co_await store.attachments(job.id, {});
  for (const Question& asked_again : job.questions)
    all.erase(attachment_name(Attached::question, asked_again.key));
  co_return EarlierWork{attachments_json(all, Attached::checkpoint), attachments_json(all, Attached::child),
                        attachments_of(all, Attached::note), attachments_of(all, Attached::question)};
}

std::size_t Inheritance::bytes() const {
  std::size_t sum = state ? state->size() : 0;
  for (const std::string& result : partial_results) sum += result.size();
  for (const auto& [name, text] : attachments) sum += text.size();
  return sum;
}

Task<Inheritance> inheritance_of(Store& store, const Job& ended, const Limits& limits) {
  if (std::cmp_greater(ended.children.outcome_bytes, limits.children_bytes))
    throw too_large("the sum of the children's results", "limits.children_bytes", limits.children_bytes);
  auto results = co_await standing_results(store, ended, ended.extent.cursor.seq, ended.extent.bookmark.seq,
                                           limits.checkpoint_bytes);
  if (!results)
    throw too_large("the sum of the standing results", "limits.checkpoint_bytes", limits.checkpoint_bytes);

  Inheritance inheritance{.files = ended.files};
  for (std::string& result : *results)
    inheritance.partial_results.push_back(co_await fill_in(store, std::move(result)));
  if (ended.state) inheritance.state = co_await fill_in(store, refer(ended.id, ended.state));

  inheritance.attachments = co_await store.attachments(ended.id, {});
  for (const Question& question : ended.questions) {
    const std::string name = attachment_name(Attached::question, question.key);
    inheritance.attachments.erase(name);
    if (!question.is_open()) inheritance.attachments[name] = question_json(ended.id, question);
  }
  for (auto& [name, text] : inheritance.attachments) {
    text = co_await fill_in(store, std::move(text));
    const bool is_child = name.starts_with(static_cast<char>(Attached::child));
    if (is_child && json::member_at(text, {"status"}) != json::quote(statuses[Status::completed]))
      text = outcome_of_child_to_redo;
  }
  co_return inheritance;
}

Task<JobRecords::Steps> prepare_inheritance(Store& store, JobId heir, Inheritance inheritance) {
  std::vector<Payload> results;
  results.reserve(inheritance.partial_results.size());
  std::map<std::string, Payload> attachments;
  std::optional<Payload> state;
  for (std::string& text : inheritance.partial_results)
    results.push_back(co_await stash(store, heir, std::move(text)));
  for (auto& [name, text] : inheritance.attachments)
    attachments[name] = co_await stash(store, heir, std::move(text));
  if (inheritance.state) state = co_await stash(store, heir, std::move(*inheritance.state));
  co_return [results = std::move(results), attachments = std::move(attachments), state = std::move(state),
             files = std::move(inheritance.files)](Transition& change) {
    for (const JobFile& file : files) change.add_file(file);
    for (const Payload& result : results) change.record({EventType::partial_result, 0, change.now()}, result);
    for (const auto& [name, text] : attachments) inherit(change, name, text);
    if (state) change.inherit_state(*state);
  };
}

Task<std::optional<std::vector<std::string>>> standing_results(Store& store, const Job& job,
                                                               std::uint64_t after, std::uint64_t through,
                                                               std::size_t max_bytes) {
  StandingResults standing;
  for (bool more = after < through; more;) {
    const Page page = co_await store.read({job.user, job.id, after, log_page_bytes});
    for (const Entry& entry : page.entries) {
      EventLineReader lines{entry.lines};
      for (std::uint64_t seq = entry.first.seq; !lines.done() && seq <= through; ++seq) {
        const EventLine event = lines.take();
        if (seq > after) standing.add(event);
      }
      after = entry.last().seq;
    }
    if (standing.bytes() > max_bytes) co_return std::nullopt;
    more = page.more && after < through;
  }
  co_return std::move(standing.results);
}

}  // namespace weir
