#include "store/redis/port_reading.hpp"

#include "store/redis/codec.hpp"
#include "store/redis/job_hash.hpp"
#include "store/redis/queue_codec.hpp"

namespace weir::redis {
namespace {

// An entry, a chunk or an attachment takes up to about 64 KiB.
constexpr std::size_t large_at_once = 16, entries_at_once = 128, small_at_once = 1000;

// How to read one key, a page at a time.
struct KeyReading {
  const Keys* keys = nullptr;
  Command first;
  // Takes a page's rows, and gives the command for the next page if there may be one.
  std::function<std::optional<Command>(Reply& page, std::vector<transfer::Row>& rows)> take;
};
using Key = KeyScan::Key;
using Plan = std::optional<KeyReading>;
using RowList = std::vector<transfer::Row>;

// `take` is called with each field and its value.
KeyReading hash_reading(const Key& key, std::size_t count, auto take) {
  const auto from = [text = key.text, count](std::string_view cursor) {
    return Command{"HSCAN", text, cursor, "COUNT", count};
  };
  return {key.keys, from("0"), [from, take](Reply& page, RowList& rows) {
            Reply& fields = page[1];
            for (std::size_t at = 0; at < fields.items.size(); at += 2)
              take(std::move(fields[at].text), fields[at + 1], rows);
            return page[0].text == "0" ? std::nullopt : std::optional{from(page[0].text)};
          }};
}

// For a set that is ordered by its members' text. `row_of` makes each one's row.
KeyReading set_reading(const Key& key, auto row_of) {
  const auto from = [text = key.text](std::string_view start) {
    return Command{"ZRANGE", text, start, "+", "BYLEX", "LIMIT", 0, small_at_once};
  };
  return {key.keys, from("-"), [from, row_of](Reply& page, RowList& rows) {
            for (const Reply& member : page.items) rows.emplace_back(row_of(member.text));
            return page.items.size() < small_at_once ? std::nullopt
                                                     : std::optional{from("(" + page.items.back().text)};
          }};
}

// The user whose key of this kind it is.
std::optional<User> user_of(const Key& key, std::string (Keys::*kind)(const User&) const) {
  std::string start = (key.keys->*kind)({});
  start.pop_back();  // The separator.
  const auto rest = key.after(start);
  return rest ? std::optional{User::from_key(*rest)} : std::nullopt;
}

Plan plan_logs(const Key& key) {
  const auto user = user_of(key, &Keys::user);
  if (!user) return std::nullopt;
  return KeyReading{key.keys, Command{"HMGET", key.text, "head", "floor", "epochs"},
                    [user](Reply& fields, RowList& rows) {
                      rows.emplace_back(transfer::LogRow{*user, decode_bounds(fields)});
                      return std::nullopt;
                    }};
}

Plan plan_jobs(const Key& key) {
  const JobId id = key.after(key.keys->stem()).value();
  if (!partition_of_job(id)) return std::nullopt;
  return KeyReading{key.keys, load_row_command(key.text), [id](Reply& fields, RowList& rows) {
                      if (auto job = decode_row(id, std::move(fields))) rows.emplace_back(std::move(*job));
                      return std::nullopt;
                    }};
}

KeyReading entries_reading(const Key& key, const User& user) {
  const auto after = [text = key.text](std::uint64_t seq, std::size_t count) {
    return Command{"ZRANGE", text, seq + 1, "+inf", "BYSCORE", "LIMIT", 0, count};
  };
  // The first pages of many keys are held together, so they are short.
  return {key.keys, after(0, large_at_once), [after, user](Reply& page, RowList& rows) {
            std::uint64_t last = 0;
            for (const Reply& packed : page.items) {
              Entry entry = decode_entry(packed.text);
              last = entry.last().seq;
              rows.emplace_back(transfer::EntryRow{user, std::move(entry)});
            }
            return page.items.size() < large_at_once ? std::nullopt
                                                     : std::optional{after(last, entries_at_once)};
          }};
}

transfer::QueueRow queue_row(std::size_t partition, std::string_view text) {
  auto [path, member] = decode_queue_member(text);
  return {.partition = partition,
          .path = std::move(path),
          .position = member.position,
          .name = std::move(member.name),
          .is_job = member.is_job};
}

// The keys that are left out hold what these imply, or nothing that is moved.
Plan plan_rest(const Key& key) {
  const Keys& keys = *key.keys;
  const std::size_t partition = keys.partition();
  if (const auto user = user_of(key, &Keys::log)) return entries_reading(key, *user);
  if (const auto job = key.after(keys.attachments(""))) {
    return hash_reading(key, large_at_once, [job](std::string name, Reply& text, RowList& rows) {
      rows.emplace_back(transfer::AttachmentRow{*job, std::move(name), std::move(text.text)});
    });
  }
  if (const auto job = key.after(keys.blobs(""))) {
    return hash_reading(key, large_at_once, [job](std::string_view field, Reply& bytes, RowList& rows) {
      const auto blob = parse_number<std::uint64_t>(take_until(field, ':')).value();
      rows.emplace_back(
          transfer::ChunkRow{*job, blob, parse_number<std::size_t>(field).value(), std::move(bytes.text)});
    });
  }
  if (const auto collection = key.after(keys.documents(""))) {
    return hash_reading(key, large_at_once, [collection](std::string name, Reply& stored, RowList& rows) {
      rows.emplace_back(transfer::DocumentRow{
          *collection, decode_document(std::move(name), stored.text, Time::min()).value()});
    });
  }
  if (const bool in_totals = key.text == keys.totals(); in_totals || key.text == keys.counters()) {
    return hash_reading(key, small_at_once, [=](std::string name, Reply& value, RowList& rows) {
      if (name != last_turn_field)
        rows.emplace_back(transfer::CounterRow{partition, std::move(name), value.number(), in_totals});
    });
  }
  if (key.text == keys.job_indexes()) {
    return set_reading(key, [partition](std::string_view member) {
      return transfer::IndexRow{partition, {std::string{take_until(member, '\0')}, decode_mark(member)}};
    });
  }
  if (key.text == keys.queue()) return set_reading(key, std::bind_front(queue_row, partition));
  return std::nullopt;
}

// A chunk that is due to expire belongs to a blob that no commit has kept.
Task<> drop_unkept_chunks(Router& router, const Keys& keys, RowList& rows) {
  if (rows.empty() || !std::holds_alternative<transfer::ChunkRow>(rows.front())) co_return;
  std::vector<Request> requests;
  for (const transfer::Row& row : rows) {
    const auto& chunk = std::get<transfer::ChunkRow>(row);
    const std::string member = expiring_member(keys.blobs(chunk.job), chunk_field({chunk.blob}, chunk.index));
    requests.push_back({keys.partition(), Command{"ZSCORE", keys.expiring(), member}});
  }
  RowList kept;
  const std::vector<Reply> expiries = co_await router.call_all(std::move(requests));
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (expiries[index].is_nil()) kept.push_back(std::move(rows[index]));
  }
  rows = std::move(kept);
}

Task<> read_key(Router& router, const KeyReading& reading, Reply page, transfer::RowSink& sink) {
  for (;;) {
    RowList rows;
    auto next = reading.take(page, rows);
    co_await drop_unkept_chunks(router, *reading.keys, rows);
    for (transfer::Row& row : rows) co_await sink.add(std::move(row));
    if (!next) co_return;
    page = co_await router.call({reading.keys->partition(), std::move(*next)});
  }
}

// Most keys have one page, so the first pages of several are asked for together.
Task<> read_pass(Router& router, KeyScan scan, Plan (*plan)(const Key&), transfer::RowSink& sink) {
  for (auto keys = co_await scan.next(); !keys.empty(); keys = co_await scan.next()) {
    std::vector<KeyReading> readings;
    std::vector<Request> requests;
    for (const Key& key : keys) {
      auto reading = plan(key);
      if (!reading) continue;
      requests.push_back({key.keys->partition(), std::move(reading->first)});
      readings.push_back(std::move(*reading));
    }
    std::vector<Reply> pages = co_await router.call_all(std::move(requests));
    for (std::size_t index = 0; index < pages.size(); ++index)
      co_await read_key(router, readings[index], std::move(pages[index]), sink);
  }
}

}  // namespace

Task<> read_rows(Router& router, const KeyScan& scan, transfer::RowSink& sink) {
  for (const auto plan : {plan_logs, plan_jobs, plan_rest}) co_await read_pass(router, scan, plan, sink);
}

}  // namespace weir::redis
