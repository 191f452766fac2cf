#include "server/rest/download.hpp"

#include <fmt/format.h>

#include "platform/log/log.hpp"
#include "server/files/downloads.hpp"

namespace weir::rest {
namespace {

// The plain name is for curl and other clients that do not read the encoded one.
std::string attachment(const std::string& name) {
  std::string plain = name;
  std::ranges::replace_if(plain, [](unsigned char c) { return c > '~' || c == '"' || c == '%'; }, '_');
  return fmt::format("attachment; filename=\"{}\"; filename*=UTF-8''{}", plain, net::percent_encode(name));
}

Task<> pour(ByteSource& bytes, net::Outlet& outlet, Signal& room, Duration stall_timeout) try {
  for (std::string_view piece; !(piece = co_await bytes.next()).empty();) {
    const Instant deadline = steady_now() + stall_timeout;
    while (outlet.blocked() && !outlet.closed()) {
      if (!co_await room.wait_until(deadline)) co_return;
    }
    if (outlet.closed()) co_return;
    outlet.write(piece);
  }
  outlet.finish();
} catch (const std::runtime_error& error) {
  log::warn("a download was cut short", json::Writer{}.add("cause", error.what()));
}

}  // namespace

Task<> send_download(Call& call, const JobId& job, const JobFile& file) {
  const std::string tag = fmt::format("\"{}\"", file.sha256);
  std::optional<net::ByteRange> range;
  if (call.header("If-Range").value_or(tag) == tag)
    range = net::read_range(call.header("Range").value_or(""), file.size);
  if (range && range->length == 0) {
    call.exchange.add_header("Content-Range", fmt::format("bytes */{}", file.size));
    throw Problem{416, "bad_range", fmt::format("Range lies outside the file's {} bytes", file.size)};
  }

  const auto bytes =
      co_await open_file(call.services.files, job, file, range.value_or(net::ByteRange{0, file.size}));
  net::Fields headers{{"Content-Type", file.media_type},
                      {"Content-Disposition", attachment(file.name)},
                      {"X-Content-Type-Options", "nosniff"},
                      {"Content-Security-Policy", "default-src 'none'; sandbox"},
                      {"Cache-Control", "no-store"},
                      {"Accept-Ranges", "bytes"},
                      {"ETag", tag}};
  if (range) {
    headers.emplace_back("Content-Range", fmt::format("bytes {}-{}/{}", range->offset,
                                                      range->offset + range->length - 1, file.size));
  }
  Signal room;
  const auto outlet = call.exchange.stream_exactly(range ? 206 : 200, std::move(headers), bytes->size());
  outlet->wake(&room);
  co_await pour(*bytes, *outlet, room, call.settings->streams.stall_timeout);
}

}  // namespace weir::rest
