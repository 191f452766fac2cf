#pragma once

#include "api.hpp"
#include "memory_files.hpp"
#include "remote_store.hpp"
#include "server/replica.hpp"
#include "store/memory/memory_store.hpp"

namespace weir::simulated {

// Real replicas over one in-memory store, on one thread, with no socket and no sleep. Time passes only while
// the test waits for something.
class Fleet {
 public:
  explicit Fleet(std::uint64_t seed = 1) : simulation{seed} {}
  Fleet(const Fleet&) = delete;
  // Drains the replicas, so it also shows that none of their tasks is left.
  ~Fleet();

  // It listens at http://NAME, and behind http://fleet. Each setting is KEY=VALUE.
  Api start(const std::string& name = "a", const Texts& settings = {});
  // The same for a replica that reaches the store through `tampering`.
  Api start_remote(const std::string& name = "a", const Texts& settings = {});
  // Each returns at once. finish() waits for all that was begun.
  void begin(Task<> task) { tasks_.start(std::move(task)); }
  void begin_drain(const std::string& name);
  void finish() { run(tasks_.join()); }

  template <typename T>
  T run(Task<T> task) {
    return simulation.run(*loop_, std::move(task));
  }
  void wait(Duration span) { run(sleep_for(span)); }

  Simulation simulation;
  memory::Database database{100us};
  MemoryFiles files;
  Tampering tampering;
  std::vector<Webhook> webhooks;  // For the replicas that are started from now on.

 private:
  Api start_on(std::unique_ptr<Store> store, const std::string& name, const Texts& settings);

  struct Member {
    std::unique_ptr<Loop> loop;
    std::optional<Replica> replica;
    bool is_leaving = false;
  };

  std::unique_ptr<Loop> loop_ = simulation.start_loop("test");
  Loop::Scope scope_{*loop_};
  std::map<std::string, Member> members_;
  TaskGroup tasks_;
};

class FleetTest : public testing::Test, public Fleet {
 protected:
  // One replica, with the type `demo`.
  Api start_with(std::string_view definition = "{}", const Texts& settings = {}) {
    Api weir = start("a", settings);
    weir.declare(definition);
    return weir;
  }
};

using testing::Contains, testing::ElementsAre, testing::HasSubstr, testing::IsEmpty, testing::Not;

}  // namespace weir::simulated
