#pragma once

#include "clients/caller.hpp"

namespace weir::simulator {

// Whoever is on call: they run bulk operations, pause a schedule, change versions, and erase a tenant.
class Operator {
 public:
  static constexpr const char *paused_schedule = "often", *erased_tenant = "brief",
                              *tenants_schedule = "of-brief";

  explicit Operator(Context& context) : context_{context} {}

  // Begins one, and follows it to its end.
  Task<> run_operation();
  Task<> pause_schedule();
  // Deploys a version of a type or rolls it back, and may move the jobs of the other to it.
  Task<> change_version();
  Task<> erase_tenant();
  // The id of an operation that has not ended, if there is one. Any that was seen to end must be as it was.
  Task<std::string> find_unfinished_operation();

 private:
  struct Ending {
    const model::Operation* operation;
    std::string shown;
  };

  Task<> follow(model::Operation& operation, std::string id);

  Context& context_;
  Dice& dice_ = context_.dice;
  Caller admin_{context_, admin_key};
  // A run has only one of the two, so that the model knows what an operation's new job must inherit.
  const char* retry_action_ = dice_.one_of({"retry", "resume"});
  std::map<std::string, Ending> endings_;  // By id.
  bool is_pausing_ = false, may_resume_late_ = false;
};

}  // namespace weir::simulator
