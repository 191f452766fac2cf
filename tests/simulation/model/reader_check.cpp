#include "model/reader_check.hpp"

#include "model/violation.hpp"
#include "platform/base/json_edit.hpp"

namespace weir::model {
namespace {

constexpr Duration least_progress_gap = 40ms, longest_delay = 500ms;

}  // namespace

ReaderCheck::ReaderCheck(const Ledger& ledger, std::string name, UserKey user, std::string job,
                         std::string_view cursor)
    : ledger_{ledger}, name_{std::move(name)}, user_{std::move(user)}, job_{std::move(job)} {
  if (!cursor.empty()) position_ = number_in(cursor);
}

void ReaderCheck::note_connection() {
  connected_at_ = ledger_.now();
  prompt_since_.reset();
  for (auto& [job, seen] : progress_) seen.on_connection = 0;
}

void ReaderCheck::take(const json::Object& fields) {
  const std::string type = fields.required_string("type"), id = fields.string("id").value_or(""),
                    job = fields.string("job").value_or("");
  require(job.empty() || (ledger_.is_job_of(user_, job) && (job_.empty() || job == job_)), property::privacy,
          "{} was given {} of {}", name_, type, job);
  const bool is_lossless = type.starts_with("job.") && type != "job.progress" && type != "job.snapshot";
  if (!position_ && !id.empty()) position_ = number_in(id) - (is_lossless ? 1 : 0);

  if (is_lossless) take_lossless(type, id, fields);
  if (type == "system.gap") take_gap(id);
  if (type == "job.progress") take_progress(job, std::string{fields.raw("data").value()});
  if (type == "job.snapshot") ledger_.check_job_shown(user_, fields.raw("data").value());
}

void ReaderCheck::take_gap(std::optional<std::string> cursor) {
  const bool has_lost = ledger_.tails_lost() > 0;
  require(has_lost || (job_.empty() ? ledger_.erased_through(user_) > 0 : ledger_.has_vanished(job_)),
          property::delivery, "{} was told of a gap, though nothing was erased or lost", name_);
  told_of_gap_ = true;
  told_erased_through_ = ledger_.erased_through(user_);
  has_unplaced_gap_ = !cursor && has_lost;
  may_be_taken_back_ |= has_unplaced_gap_;
  if (!cursor || number_in(*cursor) >= position_) return;
  require(has_lost || !job_.empty(), property::delivery, "{} was sent back to {}", name_, *cursor);
  position_ = number_in(*cursor);
  last_ = nullptr;
}

void ReaderCheck::end_page(std::string_view cursor) {
  told_of_gap_ |= has_unplaced_gap_;  // It may have been the last of the page.
  if (!std::exchange(has_unplaced_gap_, false) || number_in(cursor) >= position_) return;
  position_ = number_in(cursor);
  last_ = nullptr;
}

void ReaderCheck::take_lossless(std::string_view type, const std::string& id, const json::Object& fields) {
  const Event* stored = ledger_.find_event(id);
  require(stored != nullptr && stored->type == type && stored->job == fields.string("job"),
          property::delivery, "{} was given {} as {}, which is not what was stored", name_, type, id);
  check_content(*stored, fields);

  if (std::exchange(may_be_taken_back_, false) &&
      (stored->number <= position_ || (last_ != nullptr && ledger_.is_lost(*last_)))) {
    last_ = fork_with(before(*stored));
    position_ = last_ != nullptr ? last_->number : 0;
  }
  require(stored->number > position_, property::delivery, "{} was given {} again, or out of order", name_,
          id);
  const Event* missed = newest_missed(before(*stored));
  require(missed == nullptr, property::delivery, "{} was given {} with no gap, and {} {}", name_, id,
          missed == last_ ? "had been given the lost" : "has missed", missed != nullptr ? missed->id : "");
  require(!prompt_since_ || stored->stored_at < *prompt_since_ ||
              ledger_.now() - stored->stored_at <= longest_delay,
          property::promptness, "{} was given {} after {} ms", name_, id,
          to_ms(ledger_.now() - stored->stored_at));
  last_ = stored;
  position_ = stored->number;
  told_of_gap_ = false;

  if (!stored->is_final()) return;
  const std::string& newest = progress_[stored->job].newest;
  require(stored->final_progress.empty() || newest == stored->final_progress, property::progress,
          "{} came to the end of {} with the progress `{}`, and not {}", name_, stored->job, newest,
          stored->final_progress);
}

void ReaderCheck::check_content(const Event& stored, const json::Object& fields) const {
  const std::string_view data = fields.raw("data").value_or("null");
  require(!(stored.is_internal && stored.type == "job.log") && data.find("secret") == std::string_view::npos,
          property::privacy, "{} was given {}, which is not for user tokens", name_, stored.id);
  if (stored.type == "job.retrying") {
    require(json::text_at(data, {"keep_through"}) == stored.keep_through, property::delivery,
            "{} was told {}, though the last checkpoint is `{}`", name_, data, stored.keep_through);
  } else if (!stored.is_internal && stored.type != "job.started" && !stored.data.empty()) {
    require(data == stored.data, property::delivery, "{} was given {} with other data: {:.80}", name_,
            stored.id, data);
  }
}

void ReaderCheck::take_progress(const std::string& job, std::string data) {
  require(ledger_.had_progress(job, data), property::progress, "{} was given {}, which {} never had", name_,
          data, job);
  ProgressSeen& seen = progress_[job];
  seen.newest = std::move(data);
  // The first comes at once, and so does the one before the final event.
  const Duration connected_for = ledger_.now() - connected_at_;
  require(++seen.on_connection <= 2 + connected_for / least_progress_gap, property::progress,
          "{} was given the progress of {} {} times in {} ms", name_, job, seen.on_connection,
          to_ms(connected_for));
}

const Event* ReaderCheck::fork_with(const Event* other) const {
  for (const Event* own = last_; own != nullptr && other != nullptr;) {
    if (own == other) return own;
    const Event*& later = own->number >= other->number ? own : other;
    later = before(*later);
  }
  return nullptr;
}

bool ReaderCheck::may_skip(const Event& event) const {
  if (event.type == "job.log" && event.is_internal) return true;
  if (event.type == "system.gap" && told_of_gap_) return true;
  if (event.type == "system.gap" && has_unplaced_gap_) return true;
  return job_.empty() && ledger_.has_vanished(event.job) && event.number <= told_erased_through_;
}

const Event* ReaderCheck::newest_missed(const Event* from) const {
  for (; from != nullptr && from->number > position_; from = before(*from)) {
    if (!may_skip(*from)) return from;
  }
  return last_ == nullptr || from == last_ ? nullptr : last_;
}

void ReaderCheck::check_done() const {
  require(has_ended() || (told_of_gap_ && ledger_.has_vanished(job_)), property::delivery,
          "{} was told that {} is over, and has had neither its end nor a gap", name_, job_);
}

bool ReaderCheck::is_caught_up() const {
  const auto head = ledger_.history().heads.find(user_);
  const Event* missed = newest_missed(head == ledger_.history().heads.end() ? nullptr : head->second);
  return missed == nullptr || (may_be_taken_back_ && missed == last_);
}

}  // namespace weir::model
