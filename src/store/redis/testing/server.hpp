#pragma once

#include <csignal>

#include "store/redis/resp.hpp"
#include "store/redis/url.hpp"
#include "store/testing/programs.hpp"

// Real Redis servers for the tests.
namespace weir::redis::testing {

using namespace store_testing;

// One server on a free loopback port. It ends with this object, or with the program.
// WEIR_TEST_REDIS_SERVER names a program to run in place of redis-server.
class Server {
 public:
  // `configuration` is lines of redis.conf.
  explicit Server(const std::string& configuration = "", bool is_sentinel = false);
  Server(const Server&) = delete;
  ~Server() { kill(); }

  void start();
  void kill();
  void signal(int number) const { ::kill(process_, number); }

  [[nodiscard]] Address address() const { return {"127.0.0.1", port_}; }
  [[nodiscard]] std::string url() const { return "redis://" + address().text(); }

  // These throw for an error reply.
  Reply send(const Command& command) const;  // NOLINT(modernize-use-nodiscard)
  Reply ask(const auto&... words) const { return send(Command{words...}); }
  // A field of INFO, or "".
  [[nodiscard]] std::string info(std::string_view field) const;

  // Makes this a replica, and waits for its first copy.
  void follow(const Server& master) const;

 private:
  TempFolder folder_;
  std::uint16_t port_ = free_port();
  bool is_sentinel_;
  pid_t process_ = 0;
};

// A self-signed certificate for 127.0.0.1, and thus its own authority.
struct Certificate {
  Certificate();
  TempFolder folder;
  std::string file = folder / "certificate.pem", key = folder / "key.pem";
};

}  // namespace weir::redis::testing
