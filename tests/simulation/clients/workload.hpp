#pragma once

#include <list>

#include "clients/event_reader.hpp"
#include "clients/operator.hpp"
#include "clients/webhook_receiver.hpp"

namespace weir::simulator {

// The users and the back end: they submit jobs of every kind, follow them, and interfere with them.
class Workload {
 public:
  Workload(Context& context, WebhookReceiver& receiver) : context_{context}, receiver_{receiver} {}

  // Declares the types and the schedules, and mints the users' tokens.
  Task<> prepare();
  void start();
  // Undoes what would keep work coming or waiting. Call it once the run is settling.
  Task<> wind_down();
  // Who has yet to finish or to catch up. Empty if nobody has.
  [[nodiscard]] std::string straggler() const;

  Task<std::string> find_unfinished_operation() { return operator_.find_unfinished_operation(); }

  [[nodiscard]] std::vector<Account>& accounts() { return accounts_; }

 private:
  // A job that Weir has acknowledged.
  struct Known {
    std::string id;
    Account* account;
  };

  Task<> keep_doing(TaskGroup& group, std::function<Task<>()> action, Duration mean_gap);
  Task<> put_schedule(std::string name, std::string cron, std::string tenant, std::string user);
  Task<> run_schedule();
  Task<> submit();
  Task<> submit_in_bulk();
  Task<> submit_unfit();
  Task<> submit_rival(Account& account, std::string upload);
  json::Writer choose_submission(const Account& account, const std::string& type);
  void take_job(Account& account, std::string_view job);
  void add_reader(Account& account, std::string job, std::string cursor);
  Task<> answer_questions();
  Task<> answer(std::string job, std::string key);
  const Known* choose_recent_job();
  Task<> look_at_job();
  Task<> download();
  Task<> resend_webhook();
  Task<> cancel_job();
  Task<> cancel_parent();
  Task<> erase_job();
  Task<> erase_user();
  Task<> retry_job();
  Task<> retry(Known job);
  Task<> pry();
  Task<> pause_type();
  Task<> announce_resource();

  Context& context_;
  WebhookReceiver& receiver_;
  Dice& dice_ = context_.dice;
  Caller admin_{context_, admin_key};
  Operator operator_{context_};
  std::vector<Account> accounts_;
  std::deque<Known> known_;
  std::set<std::string> resent_;
  std::list<EventReader> readers_;
  TaskGroup actions_, operations_, mcp_calls_;
};

}  // namespace weir::simulator
