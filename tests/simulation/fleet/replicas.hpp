#pragma once

#include <list>

#include "fleet/file_server.hpp"
#include "fleet/store_server.hpp"

namespace weir::simulator {

// The real replicas behind the balancer. One that crashes or drains is soon replaced.
class Replicas {
 public:
  Replicas(Context& context, StoreServer& store, FileServer& files);
  ~Replicas();

  void start();
  void start_faults();
  void reload_settings();
  void begin_drain_of_all();

  // The URLs of those that have neither crashed nor begun to drain.
  [[nodiscard]] std::vector<std::string> urls() const;
  [[nodiscard]] std::size_t draining() const { return draining_; }
  void set_memory_short(bool is_short);

 private:
  struct Process;

  void add();
  void replace(Process& process);
  void crash(Process& process);
  Task<> drain(Process& process);
  void repeat(Fault fault, Duration usual_gap, std::function<void(Process&)> strike);

  Context& context_;
  StoreServer& store_;
  FileServer& files_;
  std::list<Process> processes_;
  std::vector<Process*> serving_;
  std::size_t draining_ = 0;
};

}  // namespace weir::simulator
