#include "platform/simulation/simulated_network.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/net/http_target.hpp"
#include "platform/runtime/concurrency.hpp"

namespace weir {

class SimulatedNetwork::Server final : public net::HttpServer {
 public:
  Server(SimulatedNetwork& network, Options options, Loop& loop, Handler handler)
      : network_{network}, options_{std::move(options)}, loop_{loop}, handler_{std::move(handler)} {}
  ~Server() override { stop_accepting(); }

  [[nodiscard]] std::string address() const override { return options_.listen; }
  void start() override { network_.servers_[options_.listen] = this; }
  void stop_keeping_alive() override {}
  void resume_keeping_alive() override {}
  void stop_accepting() override {
    std::erase_if(network_.servers_, [this](const auto& entry) { return entry.second == this; });
  }
  Task<> close() override { return requests_.join(); }
  [[nodiscard]] Stats stats() const override {
    return {.connections = requests_.running(), .busy = requests_.running()};
  }

  [[nodiscard]] const World& world() const { return loop_.world(); }

  void accept(net::ClientRequest request, std::shared_ptr<SimulatedReply> reply) {
    reply->server_world = &world();
    const Loop::Scope scope{loop_};
    requests_.start(serve(std::move(request), std::move(reply)));
  }

 private:
  Task<> serve(net::ClientRequest sent, std::shared_ptr<SimulatedReply> reply) {
    co_await sleep_for(reply->link.request_delay);
    if (reply->link.breaks_in_request) reply->cut();
    net::Request request{.method = sent.method, .headers = std::move(sent.headers), .peer = "192.0.2.1"};
    SimulatedExchange exchange{request, std::move(sent.body), std::move(reply)};
    try {
      net::read_target(sent.target, request);
      co_await handler_(exchange);
    } catch (const Problem& problem) {
      if (!exchange.is_answered()) exchange.respond(net::problem_response(problem));
    }
  }

  SimulatedNetwork& network_;
  Options options_;
  Loop& loop_;
  Handler handler_;
  TaskGroup requests_;
};

class SimulatedNetwork::Client final : public net::HttpClient::Connections {
 public:
  Client(SimulatedNetwork& network, net::Url url, net::HttpClient::Options options)
      : network_{network}, url_{std::move(url)}, options_{std::move(options)} {}

  Task<net::Response> send(net::ClientRequest request) override {
    const Instant deadline = steady_now() + request.timeout;
    const auto reply = co_await open(std::move(request));
    std::string body = co_await reply->read_all(std::chrono::ceil<Duration>(deadline - steady_now()));
    co_return net::Response{reply->status(), reply->headers(), std::move(body)};
  }

  Task<std::unique_ptr<net::ResponseStream>> open(net::ClientRequest request) override {
    const Instant deadline = steady_now() + request.timeout;
    const std::string address = fmt::format("{}:{}", url_.host, url_.port);
    request.target = request.target.empty() ? url_.target() : std::string{base_path()} + request.target;
    request.headers.emplace_back("Host", address);
    for (const auto& [name, value] : options_.headers) {
      if (!net::find_header(request.headers, name)) request.headers.emplace_back(name, value);
    }

    const auto reply = std::make_shared<SimulatedReply>();
    reply->link = network_.choose_conditions(request);
    reply->client_world = &World::current();
    for (auto* list : {&replies_, &network_.connections_}) {
      std::erase_if(*list, std::mem_fn(&std::weak_ptr<SimulatedReply>::expired));
      list->push_back(reply);
    }
    auto stream = std::make_unique<SimulatedResponse>(reply, url_.origin());
    Server* server = reply->link.is_refused ? nullptr : network_.server_at(address);
    if (server == nullptr) {
      co_await sleep_for(reply->link.request_delay);
      throw net::NetworkError{net::NetworkError::Kind::unreachable, address + " refused the connection"};
    }
    server->accept(std::move(request), reply);
    co_await stream->await_head(deadline);
    co_return stream;
  }

  void interrupt() override {
    for (const auto& each : replies_) {
      if (const auto reply = each.lock()) reply->hang_up();
    }
  }

 private:
  [[nodiscard]] std::string_view base_path() const {
    return std::string_view{url_.path}.substr(0, url_.path.find_last_not_of('/') + 1);
  }

  SimulatedNetwork& network_;
  net::Url url_;
  net::HttpClient::Options options_;
  std::vector<std::weak_ptr<SimulatedReply>> replies_;
};

std::unique_ptr<net::HttpServer> SimulatedNetwork::listen(net::HttpServer::Options options, Loop& loop,
                                                          net::HttpServer::Handler handler) {
  return std::make_unique<Server>(*this, std::move(options), loop, std::move(handler));
}

std::unique_ptr<net::HttpClient::Connections> SimulatedNetwork::connect(const net::Url& url,
                                                                        net::HttpClient::Options options) {
  return std::make_unique<Client>(*this, url, std::move(options));
}

void SimulatedNetwork::balance(std::string address, std::vector<std::string> servers) {
  balancers_[std::move(address)] = {std::move(servers)};
}

std::vector<std::shared_ptr<SimulatedReply>> SimulatedNetwork::open_connections() {
  std::vector<std::shared_ptr<SimulatedReply>> open;
  for (const auto& each : connections_) {
    if (auto reply = each.lock(); reply && reply->is_open()) open.push_back(std::move(reply));
  }
  return open;
}

void SimulatedNetwork::remove_servers_of(const World& world) {
  std::erase_if(servers_, [&](const auto& entry) { return &entry.second->world() == &world; });
}

SimulatedNetwork::Server* SimulatedNetwork::server_at(const std::string& address) {
  if (const auto server = servers_.find(address); server != servers_.end()) return server->second;
  const auto found = balancers_.find(address);
  if (found == balancers_.end()) return nullptr;
  auto& [servers, turn] = found->second;
  for (std::size_t tries = 0; tries < servers.size(); ++tries) {
    if (Server* server = server_at(servers[turn++ % servers.size()])) return server;
  }
  return nullptr;
}

}  // namespace weir
