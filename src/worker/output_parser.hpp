#pragma once

#include <vector>

#include "worker/event.hpp"

namespace weir::worker {

// Turns one output of a command into events. Where the bytes are cut makes no difference.
class OutputParser {
 public:
  struct Options {
    bool reads_events = false;                 // For stdout. Otherwise every line is a log.
    std::size_t max_log_bytes = 1UL << 20;     // A longer line becomes several logs.
    std::size_t max_event_bytes = 16UL << 20;  // A longer line is no event, and this is the most ever held.
  };

  explicit OutputParser(Options options) : options_{options} {}

  std::vector<Event> feed(std::string_view bytes);
  std::vector<Event> finish();

  // Whether a status line is on show. It is not known to be one until what follows overwrites it.
  [[nodiscard]] bool shows_status() const { return returned_ || (overwriting_ && !text_.empty()); }
  // That line as progress, for when the command has gone quiet.
  [[nodiscard]] std::optional<Event> status() const;
  [[nodiscard]] std::size_t held_bytes() const { return text_.size(); }

 private:
  void add_text(std::string_view text, std::vector<Event>& events);
  void overwrite(std::vector<Event>& events);
  void end_line(std::vector<Event>& events);
  void log_all_but_last_piece(std::vector<Event>& events);
  [[nodiscard]] bool may_be_event() const;

  Options options_;
  std::string text_;          // Since the last line end or carriage return.
  bool returned_ = false;     // A carriage return followed it: half a CRLF, or the start of an overwrite.
  bool overwriting_ = false;  // A carriage return came before it.
  bool continued_ = false;    // It is the rest of an over-long line.
};

}  // namespace weir::worker
