#pragma once

#include "model/ledger.hpp"
#include "platform/base/json.hpp"

namespace weir::model {

// Checks all that one reader with a user token is given, across its connections.
class ReaderCheck {
 public:
  // With no job it reads all of the user's. With no cursor it starts wherever Weir first puts it.
  ReaderCheck(const Ledger& ledger, std::string name, UserKey user, std::string job, std::string_view cursor);

  void note_connection();
  // An event of any type.
  void take(const json::Object& fields);
  // A gap that came with no event. MCP's polls do not say where in their page it lies.
  void take_gap(std::optional<std::string> cursor);
  void end_page(std::string_view cursor);
  // From now on, what is stored after this moment must reach it at once, until its next connection.
  void expect_promptness() { prompt_since_ = ledger_.now(); }

  // Weir has said that the job has nothing more.
  void check_done() const;
  // Whether it has had the job's end, or been told that there will be none.
  [[nodiscard]] bool has_ended() const { return last_ != nullptr && !job_.empty() && last_->is_final(); }
  [[nodiscard]] bool is_caught_up() const;

 private:
  struct ProgressSeen {
    std::string newest;
    std::int64_t on_connection = 0;
  };

  void take_lossless(std::string_view type, const std::string& id, const json::Object& fields);
  void take_progress(const std::string& job, std::string data);
  void check_content(const Event& stored, const json::Object& fields) const;
  // The newest event up to `from` that it should have had and has not.
  [[nodiscard]] const Event* newest_missed(const Event* from) const;
  // The newest event that both its last one and that one are, or come after.
  [[nodiscard]] const Event* fork_with(const Event* other) const;
  [[nodiscard]] bool may_skip(const Event& event) const;
  [[nodiscard]] const Event* before(const Event& event) const {
    return job_.empty() ? event.previous_of_user : event.previous_of_job;
  }

  const Ledger& ledger_;
  std::string name_;
  UserKey user_;
  std::string job_;
  std::optional<std::uint64_t> position_;
  const Event* last_ = nullptr;  // Null at the start, and after a gap that took it back.
  std::uint64_t told_erased_through_ = 0;
  bool told_of_gap_ = false, has_unplaced_gap_ = false;  // The first is since its last event.
  bool may_be_taken_back_ = false;                       // By such a gap, since its last event.
  std::map<std::string, ProgressSeen> progress_;
  Duration connected_at_{};
  std::optional<Duration> prompt_since_;
};

}  // namespace weir::model
