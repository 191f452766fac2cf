#include "store/redis/key_scan.hpp"

#include <algorithm>
#include <set>

namespace weir::redis {
namespace {

constexpr std::size_t keys_per_scan = 1000;

}  // namespace

KeyScan::KeyScan(Router& router, const KeySpace& keys, std::string_view prefix)
    : router_{router}, keys_{keys} {
  for (const char letter : prefix) pattern_.append({'\\', letter});
  pattern_ += ":{*";
  std::set<std::shared_ptr<Node>> seen;
  for (std::size_t partition = 0; partition < partition_count; ++partition) {
    if (seen.insert(router.master_of(partition)).second) masters_.push_back(partition);
  }
}

Task<std::vector<KeyScan::Key>> KeyScan::next() {
  while (found_.empty() && !masters_.empty()) co_await fetch();
  std::vector<Key> keys;
  for (; keys.size() < most_at_once && !found_.empty(); found_.pop_back())
    keys.push_back(std::move(found_.back()));
  co_return keys;
}

Task<> KeyScan::fetch() {
  Reply reply = co_await router_.call(
      {masters_.back(), Command{"SCAN", cursor_, "MATCH", pattern_, "COUNT", keys_per_scan}});
  cursor_ = reply[0].text;
  if (cursor_ == "0") masters_.pop_back();
  for (Reply& key : reply[1].items) {
    const auto keys =
        std::ranges::find_if(keys_, [&](const Keys& each) { return key.text.starts_with(each.stem()); });
    if (keys != keys_.end()) found_.push_back({&*keys, std::move(key.text)});
  }
}

}  // namespace weir::redis
