#pragma once

#include "server/mcp/questions.hpp"
#include "server/mcp/results.hpp"
#include "server/mcp/resume_token.hpp"
#include "server/streams/reader.hpp"

namespace weir::mcp {

// Follows one job for one request: passes on its progress, logs and questions, and keeps the client waiting.
// It outlasts an outage of the store.
class Follower {
 public:
  enum class Stop {
    ended,
    unfinished,  // Time is up, the replica wants the request gone, or the job waits for somebody else.
    asking,      // A modern client must answer `questions` first.
    dropped,     // The client has gone.
    cancelled,   // It sent notifications/cancelled.
  };

  // What weir_wait has to show.
  struct Partials {
    std::vector<std::string> data;
    std::vector<std::uint64_t> ids;  // The numbers of their events.
    std::size_t bytes = 0;
    Cursor cursor;                 // Where the next wait goes on.
    bool more = false;             // Others follow that did not fit.
    bool voided = false;           // The job was tried again, so those of earlier waits no longer count.
    std::size_t void_results = 0;  // Or only so many of their last ones, since it went back to a checkpoint.
  };

  Follower(Request& request, Job job, ResumeToken resume_token);

  Task<Stop> run();
  [[nodiscard]] const ResumeToken& resume_token() const { return resume_token_; }

  Job job;  // As last loaded.
  std::vector<ClientRequest> questions;
  Partials partials;

 private:
  Task<std::optional<Stop>> advance();
  Task<std::optional<Stop>> deal_with_questions();
  Task<> make_whole(Delivered& delivered);
  void take(const Delivered& delivered, Frames& frames);
  Task<> count_void_partials(const Event& retrying);
  void void_partials(const Event& retrying);
  void keep_partial(const Delivered& delivered);
  Task<> keep_alive(Instant now);
  Task<> send(Frames frames);
  Task<bool> reload_job();
  Task<Stop> give_up();
  [[nodiscard]] Stop stop_as_known() const { return job.ended() ? Stop::ended : Stop::unfinished; }
  Frame frame(std::string message);
  [[nodiscard]] bool out_of_time(Instant now);
  [[nodiscard]] Instant next_duty() const;

  Request& request_;
  ResumeToken resume_token_;
  Reader reader_;
  Deliveries batch_;  // Read, and not yet passed on.
  std::optional<RisingProgress> progress_;
  std::optional<LogLevel> log_level_;
  std::string logger_;           // For a log that names none.
  std::string early_responses_;  // Given before their questions were asked.
  Instant deadline_, priming_due_, progress_due_, keepalive_due_;
  bool opened_ = false, asks_, has_old_questions_;
  std::uint64_t asked_until_ = 0;  // Questions up to this event were asked on arrival.
  std::string opening_id_;
  int overtime_reads_ = 0;
  bool has_counted_void_ = false;
  std::optional<std::size_t> given_and_void_ = 0;  // Nothing if they were too many to count.
};

}  // namespace weir::mcp
