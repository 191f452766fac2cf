#include "store/redis/format_watcher.hpp"

#include <fmt/format.h>

#include "platform/runtime/world.hpp"
#include "store/redis/migration.hpp"

namespace weir::redis {
namespace {

constexpr std::string_view unfinished_mark = " migrating";
// A replica of format 1 stops within a second of a marker's change, unless its reading of it is slow.
constexpr Duration time_for_old_replicas_to_stop = 3s;

std::optional<unsigned> version_in(std::string_view marker) {
  return parse_number<unsigned>(take_until(marker, ' '));
}

bool is_older(std::string_view marker) {
  return version_in(marker) == 1U || marker.ends_with(unfinished_mark);
}
bool is_newer(std::string_view marker) {
  return version_in(marker) != 1U && version_in(marker) != format_version;
}

std::string new_marker() { return fmt::format("{} {}", format_version, random_id()); }

}  // namespace

FormatWatcher::FormatWatcher(Router& router, const KeySpace& keys, remote::Clock& clock,
                             const RedisOptions& options, std::function<void()> on_emptied)
    : router_{router}, keys_{keys}, clock_{clock}, options_{options}, on_emptied_{std::move(on_emptied)} {}

Task<> FormatWatcher::start(TaskGroup& tasks) {
  std::vector<Task<std::string>> reads;
  for (const Keys& keys : keys_) reads.push_back(read_marker(keys));
  std::vector<std::string> markers = co_await all(std::move(reads));
  if (std::ranges::any_of(markers, is_older)) co_await migrate(std::move(markers));
  co_await look();
  tasks.start(keep_looking());
}

Task<> FormatWatcher::migrate(std::vector<std::string> markers) {
  if (options_.log) options_.log("Redis has data of format 1, which is now being migrated to format 2");
  for (const Keys& keys : keys_) {
    std::string& marker = markers[keys.partition()];
    if (version_in(marker) == 1U)
      marker = co_await replace_marker(keys, marker, new_marker().append(unfinished_mark));
  }
  co_await sleep_for(time_for_old_replicas_to_stop);
  for (const Keys& keys : keys_) {
    const std::string& marker = markers[keys.partition()];
    if (!marker.ends_with(unfinished_mark)) continue;
    co_await migrate_from_format_1(router_, keys);
    co_await replace_marker(keys, marker, marker.substr(0, marker.size() - unfinished_mark.size()));
  }
}

Task<> FormatWatcher::keep_looking() {
  while (!co_await stop_.wait_for(1s)) {
    // A master that is down is reported by its node, and looked at again next time.
    Outcome<void> ignored;
    co_await ignored.capture(look());
    if (std::exchange(emptied_, false)) on_emptied_();
  }
}

Task<> FormatWatcher::look() {
  std::vector<Task<>> looks;
  looks.push_back(set_clock());
  for (const Keys& keys : keys_) looks.push_back(check_marker(keys));
  return all(std::move(looks));
}

// The masters of a Cluster may disagree, so all replicas go by that of the first partition.
Task<> FormatWatcher::set_clock() { co_await read_clock(0); }

Task<Time> FormatWatcher::read_clock(std::size_t partition) {
  const BootTime asked = boot_now();
  const Reply time = co_await router_.call({.partition = partition, .command = Command{"TIME"}});
  const Time reading{std::chrono::seconds{time[0].number()} + Duration{time[1].number()}};
  clock_.correct(asked, reading, boot_now());
  co_return reading;
}

Task<> FormatWatcher::check_marker(const Keys& keys) {
  std::string marker = co_await read_marker(keys);
  if (is_older(marker)) halt("its data has gone back to format 1; restart Weir, which will migrate it");
  std::string& known = markers_.at(keys.partition());
  emptied_ = emptied_ || (!known.empty() && known != marker);
  known = std::move(marker);
}

// Marks a partition that has none.
Task<std::string> FormatWatcher::read_marker(const Keys& keys) {
  std::string marker = (co_await router_.call({keys.partition(), Command{"GET", keys.format()}})).text;
  if (marker.empty()) marker = co_await replace_marker(keys, "", new_marker());
  if (is_newer(marker)) {
    halt(
        fmt::format("its data is in format {}, and this Weir knows formats up to {}; run the newer Weir that "
                    "wrote it",
                    marker.substr(0, marker.find(' ')), format_version));
  }
  co_return marker;
}

Task<std::string> FormatWatcher::replace_marker(const Keys& keys, std::string expected, std::string marker) {
  auto request = Request::of(scripts().mark, keys, keys.format());
  request.command.add(expected, marker);
  co_return (co_await router_.call(std::move(request))).text;
}

void FormatWatcher::halt(std::string cause) {
  const Failure failure{.cause = std::move(cause), .lasting = true};
  router_.halt(failure);
  throw Unavailable{failure};
}

}  // namespace weir::redis
