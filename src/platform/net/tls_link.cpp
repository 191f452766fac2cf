#include "platform/net/tls_link.hpp"

#include <algorithm>
#include <array>

#include "platform/net/http_reply.hpp"
#include "platform/net/http_server.hpp"

namespace weir::net {
namespace {

// More than a stream sends in one turn, which thus stays one system call.
constexpr std::size_t sealed_at_once = 8 * TlsSession::record_bytes;
// Of TLS's own messages, for a client that asks for them and does not read.
constexpr std::size_t max_queued_answers = 64 * 1024;

// A loop's links share these, so that an idle one holds no buffer.
std::string& emptied_wire() {
  thread_local std::string wire;
  wire.clear();
  return wire;
}

std::string& emptied_text() {
  thread_local std::string text;
  text.clear();
  return text;
}

}  // namespace

std::string https_required_reply() {
  return closing_reply(problem_response(refuse({
      .status = 400,
      .code = "https_required",
      .detail = "this port speaks HTTPS, and the request was plain HTTP",
      .hint = "Begin the address with https:// in place of http://.",
  })));
}

void TlsLink::on_received(std::string_view bytes) {
  using enum TlsSession::Phase;
  std::string &text = emptied_text(), &wire = emptied_wire();
  const TlsSession::Phase before = session_.phase();
  session_.receive(bytes, text, wire);
  if (!wire.empty()) send_answer(wire);
  if (!text.empty()) Link::on_received(text);
  if (session_.phase() == before || !is_open()) return;

  switch (session_.phase()) {
    case ended: end_input(); break;
    case broken: fail(counters()->read_errors); break;
    // Closing with input unread would be a reset, and the client would not see why. So these wait for it to
    // hang up, within the time for a request.
    case plain_http: Link::send({https_required_reply()}); [[fallthrough]];
    case refused:
      ++counters()->handshake_errors;
      Link::stop_sending();
      break;
    default: break;
  }
}

void TlsLink::send_answer(std::string_view wire) {
  queued_answers_ = unsent() > 0 ? queued_answers_ + wire.size() : 0;
  if (queued_answers_ > max_queued_answers) {
    fail(counters()->write_errors);
  } else {
    Link::send({wire});
  }
}

void TlsLink::send(std::initializer_list<std::string_view> pieces) {
  std::array<std::string_view, 4> rest{}, next{};
  std::ranges::copy(pieces, rest.begin());
  for (std::size_t room = 0; room == 0 && is_open();) {
    room = sealed_at_once;
    for (std::size_t index = 0; index < rest.size(); ++index) {
      next[index] = rest[index].substr(0, room);
      rest[index].remove_prefix(next[index].size());
      room -= next[index].size();
    }
    std::string& wire = emptied_wire();
    if (session_.seal({next[0], next[1], next[2], next[3]}, wire)) {
      Link::send({wire});
    } else {
      fail(counters()->write_errors);
    }
  }
}

void TlsLink::end_output() {
  std::string& wire = emptied_wire();
  session_.say_goodbye(wire);
  Link::send({wire});
}

// Not worth waiting for, nor an error if the client has gone: what came before it states its own length.
void TlsLink::try_to_say_goodbye() {
  send_queued();
  if (!is_open() || unsent() > 0) return;
  std::string& wire = emptied_wire();
  session_.say_goodbye(wire);
  send_if_possible(wire);
}

void TlsLink::stop_sending() {
  try_to_say_goodbye();
  Link::stop_sending();
}

void TlsLink::close() {
  try_to_say_goodbye();
  Link::close();
}

}  // namespace weir::net
