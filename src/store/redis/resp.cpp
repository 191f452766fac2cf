#include "store/redis/resp.hpp"

#include <stdexcept>

#include <hiredis/hiredis.h>

namespace weir::redis {
namespace {

constexpr std::size_t max_length_line = 24, least_capacity = 128, most_items_reserved = 1024;

char* end_line(char* out) { return std::ranges::copy(std::string_view{"\r\n"}, out).out; }

char* write_length(char* out, char kind, std::size_t length) {
  *out = kind;
  return end_line(std::to_chars(out + 1, out + max_length_line, length).ptr);
}

// hiredis reads a list's items in order, so a list that is still being read never moves.
void* place(const redisReadTask* task, Reply reply) {
  if (task->parent == nullptr) return std::make_unique<Reply>(std::move(reply)).release();
  return &static_cast<Reply*>(task->parent->obj)->items.emplace_back(std::move(reply));
}

// With these, hiredis makes each Reply itself, and not a tree of its own to be copied.
auto reply_makers(auto makers) {
  using enum Reply::Kind;
  makers.createString = [](const redisReadTask* task, char* bytes, std::size_t size) {
    return place(task, {.kind = task->type == REDIS_REPLY_ERROR ? error : text, .text = {bytes, size}});
  };
  makers.createArray = [](const redisReadTask* task, auto size) {
    Reply reply{list};
    reply.items.reserve(std::min<std::size_t>(size, most_items_reserved));
    return place(task, std::move(reply));
  };
  makers.createInteger = [](const redisReadTask* task, auto number) {
    return place(task, {.kind = integer, .integer = number});
  };
  makers.createNil = [](const redisReadTask* task) { return place(task, {}); };
  // From 1.0 on it reads RESP3's types too, which Weir never asks for.
  if constexpr (requires { makers.createDouble; }) {
    makers.createDouble = [](const redisReadTask* task, double, char*, std::size_t) {
      return place(task, {});
    };
    makers.createBool = [](const redisReadTask* task, int) { return place(task, {}); };
  }
  makers.freeObject = [](void* reply) { std::default_delete<Reply>{}(static_cast<Reply*>(reply)); };
  return makers;
}

redisReader* create_reader() {
  static auto makers = reply_makers(redisReplyObjectFunctions{});
  return redisReaderCreateWithFunctions(&makers);
}

}  // namespace

char* Command::open_word(std::size_t size) {
  const std::size_t start = encoded_.size(), most = start + max_length_line + size + 2;
  if (most > encoded_.capacity()) encoded_.reserve(std::max({most, 2 * start, least_capacity}));
  encoded_.resize(most, boost::container::default_init);
  char* word = write_length(encoded_.data() + start, '$', size);
  encoded_.resize(end_line(word + size) - encoded_.data(), boost::container::default_init);
  ++count_;
  return word;
}

Command& Command::add_joined(std::initializer_list<std::string_view> parts) {
  char* word = open_word(total_size(parts));
  for (const std::string_view part : parts) word = std::ranges::copy(part, word).out;
  return *this;
}

Command& Command::append(const Command& words) {
  encoded_.insert(encoded_.end(), words.encoded_.begin(), words.encoded_.end());
  count_ += words.count_;
  return *this;
}

void Command::write_to(std::string& out) const {
  std::array<char, max_length_line + 2> line;
  out.append(line.data(), write_length(line.data(), '*', count_)).append(encoded_.data(), encoded_.size());
}

std::string_view Reply::error_code() const {
  std::string_view words = text;
  return is_error() ? take_until(words, ' ') : std::string_view{};
}

std::int64_t Reply::number() const {
  return text.empty() ? integer : parse_number<std::int64_t>(text).value();
}

ReplyReader::ReplyReader() : reader_{create_reader(), redisReaderFree} {
  if (!reader_) throw std::bad_alloc{};
}

// A failure here stays with the reader, and next() reports it.
void ReplyReader::feed(std::string_view bytes) { redisReaderFeed(reader_.get(), bytes.data(), bytes.size()); }

std::optional<Reply> ReplyReader::next() {
  void* parsed = nullptr;
  if (redisReaderGetReply(reader_.get(), &parsed) != REDIS_OK) throw std::runtime_error{reader_->errstr};
  if (parsed == nullptr) return std::nullopt;
  const std::unique_ptr<Reply> reply{static_cast<Reply*>(parsed)};
  return std::move(*reply);
}

}  // namespace weir::redis
