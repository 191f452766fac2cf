#include "worker/output_parser.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "worker/progress_text.hpp"

namespace weir::worker {
namespace {

bool names_a_result(std::string_view text) {
  return text.find(R"("job.completed")") != std::string_view::npos ||
         text.find(R"("job.partial_result")") != std::string_view::npos;
}

}  // namespace

std::vector<Event> OutputParser::feed(std::string_view bytes) {
  std::vector<Event> events;
  while (!bytes.empty()) {
    const std::string_view text = bytes.substr(0, bytes.find_first_of("\r\n"));
    if (!text.empty()) {
      if (returned_) overwrite(events);
      add_text(text, events);
    } else if (bytes.front() == '\r') {
      returned_ = true;
    } else {
      end_line(events);
    }
    bytes.remove_prefix(std::max<std::size_t>(text.size(), 1));
  }
  return events;
}

std::vector<Event> OutputParser::finish() {
  std::vector<Event> events;
  if (returned_) overwrite(events);
  if (!without_bom(text_).empty()) end_line(events);
  return events;
}

std::optional<Event> OutputParser::status() const {
  if (!shows_status()) return std::nullopt;
  return progress_in(without_bom(text_));
}

bool OutputParser::may_be_event() const {
  return options_.reads_events && !continued_ && trim(without_bom(text_)).starts_with('{');
}

void OutputParser::add_text(std::string_view text, std::vector<Event>& events) {
  text_ += text;
  if (text_.size() <= options_.max_log_bytes) return;
  if (may_be_event()) {
    if (text_.size() <= options_.max_event_bytes) return;
    // Were it only logged, the job would complete without its result.
    if (names_a_result(std::string_view{text_}.substr(0, options_.max_event_bytes))) {
      events.push_back(Event::failure(
          fmt::format("the command printed an event of more than {} bytes", options_.max_event_bytes)));
    }
  }
  log_all_but_last_piece(events);
}

void OutputParser::log_all_but_last_piece(std::vector<Event>& events) {
  std::string_view rest = text_;
  while (rest.size() > options_.max_log_bytes) {
    const std::string_view piece = whole_characters(rest, options_.max_log_bytes);
    events.push_back(Event::log(std::exchange(continued_, true) ? piece : without_bom(piece)));
    rest.remove_prefix(piece.size());
  }
  text_.erase(0, text_.size() - rest.size());
}

void OutputParser::overwrite(std::vector<Event>& events) {
  if (auto progress = status()) events.push_back(std::move(*progress));
  text_.clear();
  overwriting_ = true;
  returned_ = continued_ = false;
}

void OutputParser::end_line(std::vector<Event>& events) {
  if (auto event = may_be_event() ? Event::parse(without_bom(text_)) : std::nullopt) {
    events.push_back(std::move(*event));
  } else {
    // A bar's last state stays on the screen, so it is both progress and a line.
    auto progress = overwriting_ ? status() : std::nullopt;
    if (progress && progress->mark.percent) events.push_back(std::move(*progress));
    log_all_but_last_piece(events);
    events.push_back(Event::log(continued_ ? text_ : without_bom(text_)));
  }
  text_.clear();
  returned_ = overwriting_ = continued_ = false;
}

}  // namespace weir::worker
