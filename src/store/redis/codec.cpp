#include "store/redis/codec.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "store/stored_numbers.hpp"

namespace weir::redis {
namespace {

constexpr std::array states_by_stage{Page::JobState::unfinished, Page::JobState::ended,
                                     Page::JobState::missing};

// Flipping the sign bit makes times before 1970 sort first.
constexpr std::uint64_t sign_bit = 1ULL << 63;
constexpr std::size_t time_digits = 16;

std::array<char, time_digits> encode_time(Time time) {
  std::array<char, time_digits> digits;
  auto ticks = static_cast<std::uint64_t>(time.time_since_epoch().count()) ^ sign_bit;
  for (std::size_t at = time_digits; at-- > 0; ticks /= 16) digits[at] = "0123456789abcdef"[ticks % 16];
  return digits;
}

std::uint64_t take_number(std::string_view& rest) {
  return parse_number<std::uint64_t>(take_until(rest, ' ')).value();
}

Cursor take_cursor(std::string_view& rest) { return {.epoch = take_number(rest), .seq = take_number(rest)}; }

std::string take_bytes(std::string_view& rest, std::size_t size) {
  std::string bytes{rest.substr(0, size)};
  rest.remove_prefix(bytes.size());
  return bytes;
}

// The header ends with a job, its progress's version and that progress's size; the progress follows it.
StoredProgress take_progress(std::string_view header, std::string_view& rest) {
  return {.job = JobId{take_until(header, ' ')},
          .version = take_number(header),
          .encoded = take_bytes(rest, take_number(header))};
}

Entry take_entry(std::string_view& rest) {
  std::string_view header = take_until(rest, '\n');
  const std::uint64_t last = take_number(header), size = take_number(header), epoch = take_number(header);
  Entry entry;
  entry.count = static_cast<std::uint32_t>(take_number(header));
  entry.final = take_number(header) != 0;
  entry.first = {epoch, last - entry.count + 1};
  StoredProgress progress = take_progress(header, rest);
  entry.job = progress.job;
  if (!progress.encoded.empty()) entry.last_progress = std::move(progress);
  entry.lines = take_bytes(rest, size);
  return entry;
}

}  // namespace

// Lua counts from 1.
std::string encode_adjustments(std::span<const Adjustment> adjustments) {
  const auto place = [](std::size_t number) { return static_cast<std::int64_t>(number + 1); };
  std::string encoded;
  encoded.reserve(adjustments.size() * 7 * sizeof(double));
  for (const auto& [number, required, forced, added, rise] : adjustments) {
    append_numbers<7>(encoded, {place(number), required.least, required.most, forced.least, forced.most,
                                added, rise ? place(*rise) : 0});
  }
  return encoded;
}

void add_entry(Command& command, const Entry& entry) {
  command.add(entry.count, entry.lines.size(), entry.final, entry.lines);
}

void add_entry_around_epoch(Command& command, const JobId& job, const Entry& entry) {
  const std::string count = std::to_string(entry.count);
  command.add(count)
      .add_joined({" ", std::to_string(entry.lines.size()), " "})
      .add_joined({" ", count, " 0 ", job, " 0 0\n", entry.lines});
}

Cursor decode_cursor(std::string_view text) { return text.empty() ? Cursor{} : take_cursor(text); }

Change decode_change(const User& user, std::string_view message) {
  if (!message.starts_with('+')) {
    Change change{.user = user};
    const Entry& entry = change.entries.emplace_back(take_entry(message));
    change.job = entry.job;
    change.before = {entry.first.epoch, entry.first.seq - 1};
    change.head = entry.last();
    return change;
  }
  std::string_view header = take_until(message, '\n').substr(1);
  Change change{.user = user, .before = take_cursor(header), .head = take_cursor(header)};
  StoredProgress progress = take_progress(header, message);
  change.job = progress.job;
  if (!progress.encoded.empty()) change.progress = std::move(progress);
  while (!message.empty()) change.entries.push_back(take_entry(message));
  return change;
}

std::string encode_entry(const Entry& entry) {
  const StoredProgress progress = entry.last_progress.value_or(StoredProgress{});
  return fmt::format("{} {} {} {} {:d} {} {} {}\n{}{}", entry.last().seq, entry.lines.size(),
                     entry.first.epoch, entry.count, entry.final, entry.job, progress.version,
                     progress.encoded.size(), progress.encoded, entry.lines);
}

Entry decode_entry(std::string_view packed) { return take_entry(packed); }

LogBounds decode_bounds(const Reply& fields) {
  LogBounds log{.head = fields[0].count(), .floor = fields[1].count()};
  for (std::string_view epochs = fields[2].text; !epochs.empty();) {
    log.epochs.push_back({.id = take_number(epochs), .start = take_number(epochs)});
  }
  return log;
}

Page decode_page(const Reply& reply) {
  const Reply &entries = reply[1], &progress = reply[3];
  Page page{.log = decode_bounds(reply[0]), .more = reply[2].number() != 0};
  page.entries.reserve(entries.items.size());
  for (const Reply& entry : entries.items) page.entries.push_back(decode_entry(entry.text));
  for (std::size_t index = 0; index < progress.items.size(); index += 2) {
    std::string_view value = progress[index + 1].text;
    page.progress.push_back({progress[index].text, take_number(value), std::string{value}});
  }
  std::ranges::sort(page.progress, {}, &StoredProgress::job);
  if (reply.items.size() > 4) page.job = states_by_stage.at(reply[4].count());
  return page;
}

std::string index_prefix(std::string_view index_name) { return std::string{index_name} + '\0'; }

std::string encode_mark(const IndexEntry& mark) {
  const auto time = encode_time(mark.time);
  return concat(std::string_view{time.data(), time.size()}, mark.job);
}

void add_index_member(Command& command, const IndexKey& key) {
  const auto time = encode_time(key.entry.time);
  command.add_joined({key.index_name, {"\0", 1}, {time.data(), time.size()}, key.entry.job});
}

Command index_members(std::span<const IndexKey> keys) {
  Command members;
  for (const IndexKey& key : keys) add_index_member(members, key);
  return members;
}

IndexEntry decode_mark(std::string_view text) {
  const std::uint64_t ticks = parse_number<std::uint64_t>(text.substr(0, time_digits), 16).value() ^ sign_bit;
  return {Time{Duration{static_cast<Duration::rep>(ticks)}}, JobId{text.substr(time_digits)}};
}

Command scan_index(const std::string& key, const Scan& scan) {
  const std::string past_every_id = "\xff";
  std::string low, high = scan.until ? encode_mark({*scan.until, past_every_id}) : past_every_id;
  if (scan.after && scan.newest_first) high = std::min(high, encode_mark(*scan.after));
  if (scan.after && !scan.newest_first) low = encode_mark(*scan.after);

  const std::string excluding = "(" + index_prefix(scan.index_name);
  Command command{"ZRANGE", key};
  if (scan.newest_first) {
    command.add(excluding + high, excluding + low, "REV");
  } else {
    command.add(excluding + low, excluding + high);
  }
  command.add("BYLEX", "LIMIT", 0, std::min<std::size_t>(scan.limit, INT32_MAX));
  return command;
}

std::string expiring_member(std::string_view key, std::string_view field) {
  return fmt::format("{}{}{}", key, '\0', field);
}

std::string chunk_field(const Blob& blob, std::size_t index) { return fmt::format("{}:{}", blob.id, index); }

std::string encode_document(const Document& document) {
  const std::string expires =
      document.expires ? std::to_string(document.expires->time_since_epoch().count()) : "";
  return expires + ' ' + document.value;
}

std::optional<Document> decode_document(std::string key, std::string_view stored, Time now) {
  std::optional<Time> expires;
  if (const auto ticks = parse_number<Duration::rep>(take_until(stored, ' ')))
    expires = Time{Duration{*ticks}};
  if (expires && *expires <= now) return std::nullopt;
  return Document{std::move(key), std::string{stored}, expires};
}

std::vector<Document> decode_documents(const Reply& hash, Time now) {
  std::vector<Document> documents;
  for (std::size_t index = 0; index < hash.items.size(); index += 2) {
    if (auto document = decode_document(hash[index].text, hash[index + 1].text, now)) {
      documents.push_back(std::move(*document));
    }
  }
  std::ranges::sort(documents, {}, &Document::key);
  return documents;
}

}  // namespace weir::redis
