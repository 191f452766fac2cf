#include "store/redis/testing/server.hpp"

#include <fstream>

#include <fmt/format.h>
#include <sys/wait.h>

#include "platform/runtime/system_loop.hpp"
#include "platform/runtime/world.hpp"
#include "store/redis/connection.hpp"

namespace weir::redis::testing {
namespace {

Task<Reply> call_once(Address address, const Command& command) {
  Dialer dialer{.timeout = patience};
  const auto connection = dialer.dial(address);
  Outcome<Reply> outcome;
  co_await outcome.capture(connection->call(command));
  connection->close();
  co_await dialer.tasks.join();
  co_return checked(outcome.take());
}

}  // namespace

Server::Server(const std::string& configuration, bool is_sentinel) : is_sentinel_{is_sentinel} {
  std::ofstream{folder_ / "redis.conf"}
      << fmt::format("bind 127.0.0.1\nport {}\ndir \"{}\"\n", port_, folder_ / "")
      << (is_sentinel ? ""
                      : "save \"\"\nappendonly yes\nappendfsync no\n"
                        "repl-diskless-sync-delay 0\nenable-debug-command local\n")
      << configuration;
  start();
}

void Server::start() {
  const char* named = std::getenv("WEIR_TEST_REDIS_SERVER");
  std::vector<std::string> words{named != nullptr ? named : "redis-server", folder_ / "redis.conf"};
  if (is_sentinel_) words.emplace_back("--sentinel");
  process_ = launch(words, folder_ / "log");

  bool has_exited = false;
  eventually("Redis answers", [&] {
    has_exited = waitpid(process_, nullptr, WNOHANG) != 0;
    return has_exited || ask("PING").text == "PONG";
  });
  if (!has_exited) return;
  process_ = 0;
  throw std::runtime_error{fmt::format("{} did not start: {}", words[0], contents(folder_ / "log"))};
}

void Server::kill() {
  if (process_ == 0) return;
  signal(SIGKILL);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

Reply Server::send(const Command& command) const { return SystemLoop{}.run(call_once(address(), command)); }

std::string Server::info(std::string_view field) const {
  const std::string text = ask("INFO", "everything").text;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = trim(take_until(rest, '\n'));
    if (take_until(line, ':') == field) return std::string{line};
  }
  return "";
}

void Server::follow(const Server& master) const {
  ask("REPLICAOF", "127.0.0.1", master.port_);
  eventually("the replica has its copy", [&] {
    return info("master_link_status") == "up" &&
           master.info("slave0").find("state=online") != std::string::npos;
  });
}

Certificate::Certificate() {
  const pid_t openssl =
      launch({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
              "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-out", file, "-keyout", key},
             folder / "log");
  int status = 0;
  waitpid(openssl, &status, 0);
  if (status != 0) throw std::runtime_error{"openssl made no certificate: " + contents(folder / "log")};
}

}  // namespace weir::redis::testing
