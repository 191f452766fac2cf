#pragma once

#include <list>

#include "harness/context.hpp"

namespace weir::simulator {

// Processes that run the real worker loop. One that crashes or leaves is soon replaced.
class Workers {
 public:
  explicit Workers(Context& context);
  ~Workers();

  void start();
  void add();
  void start_faults();
  void ask_all_to_leave();
  // Of those that have neither crashed nor been asked to leave.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::size_t running() const;

 private:
  struct Process;

  void replace(Process& process);
  void repeat(Fault fault, Duration usual_gap, std::function<void(Process&)> strike);

  Context& context_;
  std::list<Process> processes_;
  std::vector<Process*> working_;
};

}  // namespace weir::simulator
