#pragma once

#include <map>

#include "platform/simulation/simulated_exchange.hpp"

namespace weir {

// Carries whole requests, and replies piece by piece, between the loops of one simulation.
class SimulatedNetwork final : public net::Network {
 public:
  std::unique_ptr<net::HttpServer> listen(net::HttpServer::Options options, Loop& loop,
                                          net::HttpServer::Handler handler) override;
  std::unique_ptr<net::HttpClient::Connections> connect(const net::Url& url,
                                                        net::HttpClient::Options options) override;

  // Has connections to `address` go to each of the others in turn that accepts them, as a load balancer
  // would.
  void balance(std::string address, std::vector<std::string> servers);

  // Asked for each request, in the client's world.
  std::function<LinkConditions(const net::ClientRequest&)> choose_conditions = [](const net::ClientRequest&) {
    return LinkConditions{};
  };
  // Those that neither end has finished with, oldest first.
  std::vector<std::shared_ptr<SimulatedReply>> open_connections();
  // Its servers refuse connections from now on. Those that are open are left as they are.
  void remove_servers_of(const World& world);

 private:
  class Server;
  class Client;
  struct Balancer {
    std::vector<std::string> servers;
    std::size_t turn = 0;
  };

  // Null if the connection is refused.
  Server* server_at(const std::string& address);

  std::map<std::string, Server*> servers_;  // Those that accept connections.
  std::map<std::string, Balancer> balancers_;
  std::vector<std::weak_ptr<SimulatedReply>> connections_;
};

}  // namespace weir
