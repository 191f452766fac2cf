#pragma once

#include <csignal>
#include <fstream>

#include <fmt/format.h>
#include <sys/wait.h>

#include "platform/base/text.hpp"
#include "platform/runtime/system_loop.hpp"
#include "store/postgres/pool.hpp"
#include "store/testing/programs.hpp"

namespace weir::postgres {

// A real server on a free loopback port, with a role `weir` that is no superuser and owns a database `weir`.
// Its defaults are the ones that Weir must not depend on.
class TestServer {
 public:
  // It is slow to start, so all tests share one.
  static const TestServer& shared() {
    static const TestServer server;
    return server;
  }

  TestServer(const TestServer&) = delete;
  ~TestServer() {
    kill(process_, SIGQUIT);
    waitpid(process_, nullptr, 0);
  }

  [[nodiscard]] std::string url(std::string_view role = "weir") const {
    return fmt::format("postgres://{}@127.0.0.1:{}/{}", role, port_, role);
  }

  // Runs one of PostgreSQL's programs, and gives what it printed.
  std::string run(std::vector<std::string> words) const {  // NOLINT(modernize-use-nodiscard)
    words.front().insert(0, programs_);
    return run_program(words);
  }

  std::string sql(const std::string& text) const {  // NOLINT(modernize-use-nodiscard)
    return run({"psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", text, url()});
  }

  store_testing::TempFolder folder;

 private:
  TestServer() {
    namespace fs = std::filesystem;
    programs_ = run_program({"pg_config", "--bindir"}) + '/';
    fs::permissions(folder / "", fs::perms::all);
    run_program(unprivileged(
        {programs_ + "initdb", "--no-sync", "--auth=trust", "--username=postgres", folder / "data"}));
    process_ = store_testing::launch(
        unprivileged({programs_ + "postgres", "-D", folder / "data", "-p", std::to_string(port_), "-h",
                      "127.0.0.1", "-k", "", "--fsync=off", "--synchronous_commit=off",
                      "--default_transaction_isolation=serializable", "--shared_buffers=32MB",
                      "--dynamic_shared_memory_type=mmap"}),
        folder / "log");
    store_testing::eventually("PostgreSQL answers", [&] {
      run({"psql", "-X", "-c", "CREATE ROLE weir LOGIN", "-c", "CREATE DATABASE weir OWNER weir",
           url("postgres")});
      return true;
    });
  }

  // PostgreSQL refuses to run as root. A change of user forgets the signal for the parent's death.
  static std::vector<std::string> unprivileged(std::vector<std::string> words) {
    words.insert(words.begin(), "--pdeathsig=QUIT");
    if (geteuid() == 0) words.insert(words.begin(), {"--reuid=nobody", "--regid=nogroup", "--clear-groups"});
    words.insert(words.begin(), {"env", "--chdir=/", "setpriv"});
    return words;
  }

  std::string run_program(const std::vector<std::string>& words) const {  // NOLINT(modernize-use-nodiscard)
    const std::string output = folder / random_token(12);
    int status = 0;
    waitpid(store_testing::launch(words, output), &status, 0);
    const std::string printed = store_testing::contents(output);
    if (status != 0) throw std::runtime_error{fmt::format("{} failed: {}", words.front(), printed)};
    return std::string{trim(printed)};
  }

  std::string programs_;
  std::uint16_t port_ = store_testing::free_port();
  pid_t process_ = 0;
};

}  // namespace weir::postgres
