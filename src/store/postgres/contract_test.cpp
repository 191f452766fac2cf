#include "store/contract/contract.hpp"

#include "store/postgres/test_server.hpp"

namespace weir::contract {
namespace {

class PostgresEngine : public Engine {
 public:
  std::unique_ptr<Store> make_store() override {
    return make_postgres_store({.url = server_.url(), .schema = schema_, .timeout = 20s});
  }

  void snapshot() override { server_.run({"pg_dump", "-Fc", "-n", schema_, "-f", dump_, server_.url()}); }

  void roll_back() override {
    server_.sql("SET client_min_messages = warning; DROP SCHEMA " + schema_ + " CASCADE");
    server_.run({"pg_restore", "-1", "-d", server_.url(), dump_});
  }

 private:
  const postgres::TestServer& server_ = postgres::TestServer::shared();
  std::string schema_ = "test_" + std::to_string(random_id()), dump_ = server_.folder / schema_;
};

}  // namespace

INSTANTIATE_TEST_SUITE_P(Postgres, StoreContract,
                         testing::Values(EngineKind{"Single",
                                                    [] { return std::make_unique<PostgresEngine>(); }}),
                         testing::PrintToStringParamName());

}  // namespace weir::contract
