#include "store/contract/contract.hpp"

#include "store/contract/comparison.hpp"
#include "store/redis/testing/deployments.hpp"

namespace weir::contract {
namespace {

using redis::Reply;
using redis::testing::Deployment;
using redis::testing::Server;

class RedisEngine : public Engine {
 public:
  explicit RedisEngine(const Deployment& deployment) : deployment_{deployment} {
    for (const Server* master : deployment_.masters()) master->ask("FLUSHALL");
  }

  std::unique_ptr<Store> make_store() override { return make_redis_store(deployment_.options()); }

  void snapshot() override {
    dumps_.clear();
    for (const Server* master : deployment_.masters()) {
      for (const Reply& key : master->ask("KEYS", "*").items) {
        dumps_.push_back({master, key.text, master->ask("DUMP", key.text).text});
      }
    }
  }

  // What a failover leaves: the old data, under a new replication id. failover_test.cpp has real ones.
  void roll_back() override {
    for (const Server* master : deployment_.masters()) {
      master->ask("FLUSHALL");
      master->ask("DEBUG", "CHANGE-REPL-ID");
    }
    for (const Dump& dump : dumps_) dump.master->ask("RESTORE", dump.key, 0, dump.value);
  }

 private:
  struct Dump {
    const Server* master;
    std::string key, value;
  };

  const Deployment& deployment_;
  std::vector<Dump> dumps_;
};

// Servers are slow to start, so the tests of one kind share theirs.
template <typename Kind>
std::unique_ptr<Engine> start_on() {
  static const Kind deployment;
  return std::make_unique<RedisEngine>(deployment);
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Redis, StoreContract,
                         testing::Values(EngineKind{"Single", start_on<redis::testing::Standalone>},
                                         EngineKind{"Unsharded", start_on<redis::testing::Unsharded>},
                                         EngineKind{"Sentinel", start_on<redis::testing::Guarded>},
                                         EngineKind{"Cluster", start_on<redis::testing::Cluster>},
                                         EngineKind{"TlsAndAcl", start_on<redis::testing::Secured>}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Redis, StoreComparison,
                         testing::Values(EngineKind{"Single", start_on<redis::testing::Standalone>},
                                         EngineKind{"Cluster", start_on<redis::testing::Cluster>}),
                         testing::PrintToStringParamName());

}  // namespace weir::contract
