#include "net/http_client.hpp"

#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include "base/crypto.hpp"
#include "net/testing.hpp"

namespace weir::net {
namespace {

using Kind = NetworkError::Kind;

auto fails_with(Kind kind, const std::string& words) {
  return testing::Throws<NetworkError>(
      testing::AllOf(testing::Field(&NetworkError::kind, kind),
                     testing::Property(&NetworkError::what, testing::HasSubstr(words))));
}

// Runs the script on a thread; it takes each connection by calling its argument.
class ScriptedServer {
 public:
  explicit ScriptedServer(auto script) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    ::listen(listener_.get(), 8);
    ::getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread{
        [this, script] { script([this] { return UniqueFd{::accept(listener_.get(), nullptr, nullptr)}; }); }};
  }
  ~ScriptedServer() { ::shutdown(listener_.get(), SHUT_RDWR); }

  [[nodiscard]] std::string url(std::string_view start = "http://127.0.0.1") const {
    return fmt::format("{}:{}", start, port_);
  }

 private:
  UniqueFd listener_{::socket(AF_INET, SOCK_STREAM, 0)};
  int port_ = 0;
  std::jthread thread_;
};

constexpr std::string_view ok_reply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

Task<> describe_request(Exchange& exchange) {
  const Request& request = exchange.request();
  const std::string_view body = co_await exchange.body(4 << 20, "limit");
  if (request.parameter("hold")) {
    const auto outlet = exchange.stream(200, {});
    outlet->write("first");
    Signal gone;
    outlet->wake(&gone);
    co_await gone.wait();
  } else {
    exchange.respond({.body = fmt::format("{} {} {} {}", request.method, fmt::join(request.path, "/"),
                                          request.header("Key").value_or("-"), body)});
  }
}

Task<> call_later(std::function<void()> action) {
  co_await sleep_for(20ms);
  action();
}

class HttpCalling : public testing::Test {
 protected:
  Response reply_to(std::string_view bytes) {
    const ScriptedServer once{[bytes](auto accept) {
      RawPeer peer{accept()};
      peer.read_until("\r\n\r\n");
      peer.send(bytes);
    }};
    return loop.run(HttpClient{once.url()}.send({}));
  }

  TestServer server{describe_request};
  Loop loop;
};

TEST_F(HttpCalling, TheBasePathAndDefaultHeadersApply) {
  HttpClient client{server.url() + "/base/", {.headers = {{"Key", "default"}}}};
  EXPECT_EQ(loop.run(client.send({.method = "PUT", .target = "/x", .body = "b"})).body,
            "PUT base/x default b");
  EXPECT_EQ(loop.run(client.send({.headers = {{"key", "own"}}})).body, "GET base own ");
  EXPECT_EQ(loop.run(client.send({.method = "HEAD"})).body, "");
  EXPECT_EQ(server.http.stats().connections, 1);
  EXPECT_THROW(loop.run(client.send({.headers = {{"A", "b\r\nC: d"}}})), std::invalid_argument);
  EXPECT_THROW(HttpClient{"localhost:7480"}, std::invalid_argument);
}

TEST_F(HttpCalling, ManyCallsShareABoundedPool) {
  HttpClient client{server.url(), {.max_connections = 3}};
  std::vector<Task<Response>> calls;
  calls.reserve(20);
  for (int index = 0; index < 20; ++index) calls.push_back(client.send({.body = std::to_string(index)}));
  EXPECT_EQ(loop.run(all(std::move(calls))).at(19).body, "GET  - 19");
  EXPECT_EQ(server.http.stats().connections, 3);
}

TEST_F(HttpCalling, BodiesPassUpToTheCeilings) {
  const std::string large(2 << 20, 'x');
  EXPECT_TRUE(loop.run(HttpClient{server.url()}.send({.body = large})).body.ends_with(large));
  EXPECT_EQ(loop.run(HttpClient{server.url()}.send({.body = std::string(16 << 20, 'x')})).status, 413);
  HttpClient modest{server.url(), {.max_body_bytes = 1000}};
  EXPECT_THAT([&] { loop.run(modest.send({.body = large})); }, fails_with(Kind::too_large, "1000 bytes"));
}

TEST_F(HttpCalling, ReadsEachFramingAndNoticesACut) {
  EXPECT_EQ(reply_to("HTTP/1.0 200 OK\r\n\r\nto the end").body, "to the end");
  EXPECT_EQ(reply_to("HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
                     "1\r\na\r\n1\r\nb\r\n0\r\n\r\n")
                .body,
            "ab");
  EXPECT_THAT([&] { reply_to(ok_reply.substr(0, ok_reply.size() - 1)); }, fails_with(Kind::broken, "middle"));
  EXPECT_THAT([&] { reply_to("-ERR unknown command\r\n"); }, fails_with(Kind::broken, "not HTTP"));
}

TEST_F(HttpCalling, AClosedPortIsNamed) {
  server.http.stop_accepting();
  ASSERT_TRUE(eventually([&] { return server.http.stats().busy == 0; }));
  EXPECT_THAT([&] { loop.run(HttpClient{server.url()}.send({})); },
              fails_with(Kind::unreachable, server.url() + ": Connection refused"));
}

TEST_F(HttpCalling, AWaitEndsByDeadlineCloseOrInterrupt) {
  HttpClient client{server.url()};
  EXPECT_THAT([&] { loop.run(client.send({.target = "/?hold", .timeout = 500ms})); },
              fails_with(Kind::timed_out, "timed out"));

  const auto stream = loop.run(client.open({.target = "/?hold"}));
  EXPECT_EQ(loop.run(stream->read_some(30s)), "first");
  loop.post([&] { spawn(call_later([&] { stream->close(); })); });
  EXPECT_EQ(loop.run(stream->read_some(30s)), "");

  loop.post([&] { spawn(call_later([&] { client.interrupt(); })); });
  EXPECT_THAT([&] { loop.run(client.send({.target = "/?hold"})); },
              testing::ThrowsMessage<NetworkError>(testing::HasSubstr("interrupted")));
  EXPECT_EQ(loop.run(client.send({})).status, 200);
}

TEST_F(HttpCalling, AKeptConnectionThatDiesIsRetriedOnlyWhereThatIsSafe) {
  const ScriptedServer answers_once_each{[](auto accept) {
    while (UniqueFd socket = accept()) {
      RawPeer peer{std::move(socket)};
      peer.read_until("\r\n\r\n");
      peer.send(ok_reply);
      peer.read_until("\r\n\r\n");
    }
  }};
  HttpClient client{answers_once_each.url()};
  EXPECT_EQ(loop.run(client.send({})).body, "ok");
  EXPECT_EQ(loop.run(client.send({})).body, "ok");
  EXPECT_THAT([&] { loop.run(client.send({.method = "POST"})); }, fails_with(Kind::broken, "closed"));
}

TEST_F(HttpCalling, AConnectionClosedWhileKeptIsNotUsed) {
  const TestServer impatient{describe_request, {.idle_timeout = 10ms}};
  HttpClient client{impatient.url()};
  loop.run(client.send({}));
  ASSERT_TRUE(eventually([&] { return impatient.http.stats().connections == 0; }));
  EXPECT_EQ(loop.run(client.send({.method = "POST"})).status, 200);
}

// A server's TLS set-up, with a self-signed certificate for "localhost" that is also written to a file.
struct LocalhostTls {
  LocalhostTls() {
    EVP_PKEY* key = EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519");
    X509* certificate = X509_new();
    X509_NAME* name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("localhost"),
                               -1, -1, 0);
    X509_set_issuer_name(certificate, name);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, nullptr);
    SSL_CTX_use_certificate(context, certificate);
    SSL_CTX_use_PrivateKey(context, key);
    BIO* out = BIO_new_file(file.c_str(), "w");
    PEM_write_bio_X509(out, certificate);
    BIO_free(out);
    X509_free(certificate);
    EVP_PKEY_free(key);
  }
  ~LocalhostTls() {
    SSL_CTX_free(context);
    ::unlink(file.c_str());
  }

  void answer(const UniqueFd& socket) const {
    SSL* connection = SSL_new(context);
    SSL_set_fd(connection, socket.get());
    std::array<char, 4096> request{};
    while (SSL_accept(connection) == 1 && SSL_read(connection, request.data(), request.size()) > 0) {
      SSL_write(connection, ok_reply.data(), ok_reply.size());
    }
    SSL_free(connection);
  }

  SSL_CTX* context = SSL_CTX_new(TLS_server_method());
  std::string file = std::filesystem::temp_directory_path() / (random_token(12) + ".pem");
};

TEST_F(HttpCalling, HttpsNeedsATrustedCertificateForThatHost) {
  const LocalhostTls tls;
  const ScriptedServer https{[&](auto accept) {
    sigset_t every;
    sigfillset(&every);
    pthread_sigmask(SIG_BLOCK, &every, nullptr);  // OpenSSL's own writes raise SIGPIPE.
    while (const UniqueFd socket = accept()) tls.answer(socket);
  }};
  const auto fetch = [&](std::string_view start, std::string ca_file) {
    HttpClient client{https.url(start), {.ca_file = std::move(ca_file)}};
    loop.run(client.send({}));
    return loop.run(client.send({})).body;
  };
  EXPECT_EQ(fetch("https://localhost", tls.file), "ok");
  EXPECT_THAT([&] { fetch("https://127.0.0.1", tls.file); }, fails_with(Kind::unreachable, "mismatch"));
  EXPECT_THAT([&] { fetch("https://localhost", ""); }, fails_with(Kind::unreachable, "self-signed"));
  ::setenv("SSL_CERT_FILE", tls.file.c_str(), 1);
  EXPECT_EQ(fetch("https://localhost", ""), "ok");
  ::unsetenv("SSL_CERT_FILE");
}

}  // namespace
}  // namespace weir::net
