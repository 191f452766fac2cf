#pragma once

#include "store/contract/engine.hpp"
#include "store/postgres/test_server.hpp"

namespace weir::postgres {

// A schema of its own on the shared server.
class TestEngine : public contract::Engine {
 public:
  std::unique_ptr<Store> make_store() override { return make_postgres_store(options); }

  void snapshot() override {
    server.run({"pg_dump", "-Fc", "-n", options.schema, "-f", dump_, server.url()});
  }

  void roll_back() override {
    server.sql("SET client_min_messages = warning; DROP SCHEMA " + options.schema + " CASCADE");
    server.run({"pg_restore", "-1", "-d", server.url(), dump_});
  }

  const TestServer& server = TestServer::shared();
  PostgresOptions options{
      .url = server.url(), .schema = "test_" + std::to_string(random_id()), .timeout = 20s};

 private:
  std::string dump_ = server.folder / options.schema;
};

}  // namespace weir::postgres
