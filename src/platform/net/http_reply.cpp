#include "platform/net/http_reply.hpp"

#include <algorithm>
#include <ctime>

#include <boost/beast/http/status.hpp>
#include <fmt/chrono.h>

#include "platform/base/json.hpp"
#include "platform/net/http_server.hpp"

namespace weir::net {
namespace {

constexpr std::size_t usual_problem_bytes = 400;

std::string_view reason_phrase(int status) {
  return boost::beast::http::obsolete_reason(static_cast<boost::beast::http::status>(status));
}

std::string_view date_header() {
  thread_local std::time_t second = 0;
  thread_local std::string header;
  if (const std::time_t now = std::time(nullptr); now != second) {
    second = now;
    header = fmt::format("Date: {:%a, %d %b %Y %H:%M:%S} GMT\r\n", fmt::gmtime(now));
  }
  return header;
}

bool frames_message(std::string_view name) {
  return equal_ignoring_case(name, "Content-Length") || equal_ignoring_case(name, "Transfer-Encoding") ||
         equal_ignoring_case(name, "Connection");
}

}  // namespace

void begin_head(std::string& head, int status) {
  head.append("HTTP/1.1 ").append(std::to_string(status)).append(" ").append(reason_phrase(status));
  head.append("\r\n").append(date_header());
}

void append_headers(std::string& head, const Fields& headers) {
  for (const auto& [name, value] : headers) {
    if (frames_message(name)) continue;
    const auto start = std::ssize(head);
    head.append(name).append(": ").append(value);
    std::replace_if(
        head.begin() + start, head.end(), [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
    head += "\r\n";
  }
}

void append_content_length(std::string& head, std::size_t length) {
  head.append("Content-Length: ").append(std::to_string(length)).append("\r\n");
}

std::string closing_reply(const Response& response) {
  std::string reply;
  begin_head(reply, response.status);
  append_headers(reply, response.headers);
  append_content_length(reply, response.body.size());
  return reply + "Connection: close\r\n\r\n" + response.body;
}

Response problem_response(const Problem& problem) {
  Response response{.status = problem.status, .headers = {{"Content-Type", "application/problem+json"}}};
  json::Writer body{usual_problem_bytes};
  body.add("type", "about:blank")
      .add("title", reason_phrase(problem.status))
      .add("status", problem.status)
      .add("code", problem.code)
      .add("detail", problem.detail)
      .add_if("limit", problem.limit)
      .add_if("hint", problem.hint);
  if (problem.retry_after) {
    const Duration wait = std::max(*problem.retry_after, Duration::zero());
    body.add("retry_after_ms", to_ms(wait));
    const auto seconds = std::max(std::chrono::ceil<std::chrono::seconds>(wait), 1s);
    response.headers.emplace_back("Retry-After", std::to_string(seconds.count()));
  }
  response.body = body.finish();
  return response;
}

}  // namespace weir::net
