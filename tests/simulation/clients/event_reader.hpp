#pragma once

#include "clients/caller.hpp"
#include "model/reader_check.hpp"

namespace weir::simulator {

// Follows one job, or all of a user's, across any number of connections.
class EventReader {
 public:
  enum class Transport { sse, ndjson, polling, mcp_stream, mcp_polling };

  // With no job it reads all of the user's. With no cursor it starts now, which needs a REST stream.
  EventReader(Context& context, Account& account, std::string name, Transport transport, std::string job,
              std::string cursor);

  // Until the job is over, or the run is closing.
  Task<> run();
  [[nodiscard]] bool is_caught_up() const { return is_over_ || (job_.empty() && check_.is_caught_up()); }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Task<> read_stream();
  Task<> read_page();
  Task<> read_mcp_page();
  [[nodiscard]] net::ClientRequest rest_request(std::string_view accept) const;
  [[nodiscard]] net::ClientRequest mcp_request(const std::string& method) const;
  void take_event(std::string_view event);
  void take_mcp_message(std::string_view message);
  void take_status(int status);
  [[nodiscard]] bool goes_on() const;

  Context& context_;
  Caller& caller_;
  std::string name_;
  Transport transport_;
  std::string job_, cursor_;
  model::ReaderCheck check_;
  const bool is_slow_ = context_.dice.chance(0.2);
  bool is_over_ = false;
};

}  // namespace weir::simulator
