#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <memory>
#include <optional>
#include <vector>

#include <boost/container/vector.hpp>

#include "platform/base/text.hpp"
#include "platform/base/time.hpp"

struct redisReader;

// Redis's wire format, RESP2.
namespace weir::redis {

// A command's words. Times and durations go as microseconds, flags as 1 or 0, and nothing as "".
class Command {
 public:
  Command() = default;
  explicit Command(std::string_view name, const auto&... words) { add(name, words...); }
  static Command of(const auto& words) {
    Command command;
    for (const auto& word : words) command.add(word);
    return command;
  }

  Command& add(const auto&... words) {
    (put(words), ...);
    return *this;
  }
  // One word, made of these parts.
  Command& add_joined(std::initializer_list<std::string_view> parts);
  // For scripts: how many words there are, then the words.
  Command& add_list(const Command& list) { return add(list.count_).append(list); }
  Command& append(const Command& words);

  // The first word must be of the same size.
  template <std::size_t size>
  void replace_first(const std::array<char, size>& word) {
    std::ranges::copy(word, std::ranges::find(encoded_, '\n') + 1);
  }

  [[nodiscard]] std::size_t words() const { return count_; }
  [[nodiscard]] std::size_t bytes() const { return encoded_.size(); }

  void reserve(std::size_t bytes) { encoded_.reserve(bytes); }
  void write_to(std::string& out) const;

 private:
  // Adds a word of this size, and gives the place for its bytes.
  char* open_word(std::size_t size);
  void put(std::string_view word) { std::ranges::copy(word, open_word(word.size())); }
  template <std::size_t size>
  void put(const std::array<char, size>& bytes) {
    put(std::string_view{bytes.data(), size});
  }
  void put(std::integral auto number) {
    std::array<char, 24> digits;
    put(std::string_view{digits.data(), std::to_chars(digits.begin(), digits.end(), +number).ptr});
  }
  void put(Duration duration) { put(duration.count()); }
  void put(Time time) { put(time.time_since_epoch()); }
  template <typename Value>
  void put(const std::optional<Value>& value) {
    value ? put(*value) : put("");
  }

  boost::container::vector<char> encoded_;  // Unlike a string, it can grow without being filled.
  std::size_t count_ = 0;
};

struct Reply {
  enum class Kind { nil, text, integer, list, error };

  Kind kind = Kind::nil;
  std::string text;
  std::int64_t integer = 0;
  std::vector<Reply> items;

  [[nodiscard]] bool is_nil() const { return kind == Kind::nil; }
  [[nodiscard]] bool is_error() const { return kind == Kind::error; }
  // An error's first word, such as MOVED; empty for any other reply.
  [[nodiscard]] std::string_view error_code() const;
  // An integer, however it was sent; 0 for nil.
  [[nodiscard]] std::int64_t number() const;
  [[nodiscard]] std::uint64_t count() const { return static_cast<std::uint64_t>(number()); }
  [[nodiscard]] Time time() const { return Time{Duration{number()}}; }

  const Reply& operator[](std::size_t index) const { return items.at(index); }
  Reply& operator[](std::size_t index) { return items.at(index); }
};

class ReplyReader {
 public:
  ReplyReader();

  void feed(std::string_view bytes);
  // Nothing until a whole reply has been fed. Throws std::runtime_error if the bytes are not RESP.
  std::optional<Reply> next();

 private:
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
};

}  // namespace weir::redis
