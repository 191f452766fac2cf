#pragma once

#include "store/redis/router.hpp"

namespace weir::redis {

// Goes through a store's keys on every master, a few at a time.
class KeyScan {
 public:
  struct Key {
    const Keys* keys;  // Those of its partition.
    std::string text;

    // What follows `start`, if the key begins with it.
    [[nodiscard]] std::optional<std::string> after(const std::string& start) const {
      return text.starts_with(start) ? std::optional{text.substr(start.size())} : std::nullopt;
    }
  };
  static constexpr std::size_t most_at_once = 32;

  KeyScan(Router& router, const KeySpace& keys, std::string_view prefix);

  // None at the end.
  Task<std::vector<Key>> next();

 private:
  Task<> fetch();

  Router& router_;
  const KeySpace& keys_;
  std::string pattern_, cursor_ = "0";
  std::vector<std::size_t> masters_;  // A partition of each that is not done yet.
  std::vector<Key> found_;
};

}  // namespace weir::redis
