#include "store/redis/resp.hpp"

#include <span>
#include <stdexcept>

#include <hiredis/hiredis.h>

namespace weir::redis {
namespace {

void write_length(std::string& out, char kind, std::size_t length) {
  std::array<char, 24> line;
  line[0] = kind;
  char* end = std::to_chars(line.data() + 1, line.data() + line.size(), length).ptr;
  *end++ = '\r';
  *end++ = '\n';
  out.append(line.data(), end - line.data());
}

Reply copy_reply(const redisReply& parsed) {
  switch (parsed.type) {
    case REDIS_REPLY_STRING:
    case REDIS_REPLY_STATUS: return {.kind = Reply::Kind::text, .text = {parsed.str, parsed.len}};
    case REDIS_REPLY_ERROR: return {.kind = Reply::Kind::error, .text = {parsed.str, parsed.len}};
    case REDIS_REPLY_INTEGER: return {.kind = Reply::Kind::integer, .integer = parsed.integer};
    case REDIS_REPLY_ARRAY: {
      Reply list{.kind = Reply::Kind::list};
      list.items.reserve(parsed.elements);
      for (const redisReply* item : std::span{parsed.element, parsed.elements}) {
        list.items.push_back(copy_reply(*item));
      }
      return list;
    }
    default: return {};
  }
}

}  // namespace

Command& Command::add_joined(std::initializer_list<std::string_view> parts) {
  std::size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  write_length(encoded_, '$', size);
  for (const std::string_view part : parts) encoded_ += part;
  (encoded_ += '\r') += '\n';
  ++count_;
  return *this;
}

Command& Command::append(const Command& words) {
  encoded_ += words.encoded_;
  count_ += words.count_;
  return *this;
}

void Command::write_to(std::string& out) const {
  write_length(out, '*', count_);
  out += encoded_;
}

std::string_view Reply::error_code() const {
  std::string_view words = text;
  return is_error() ? take_until(words, ' ') : std::string_view{};
}

std::int64_t Reply::number() const {
  return text.empty() ? integer : parse_number<std::int64_t>(text).value();
}

ReplyReader::ReplyReader() : reader_{redisReaderCreate(), redisReaderFree} {
  if (!reader_) throw std::bad_alloc{};
}

// A failure here stays with the reader, and next() reports it.
void ReplyReader::feed(std::string_view bytes) { redisReaderFeed(reader_.get(), bytes.data(), bytes.size()); }

std::optional<Reply> ReplyReader::next() {
  void* parsed = nullptr;
  if (redisReaderGetReply(reader_.get(), &parsed) != REDIS_OK) throw std::runtime_error{reader_->errstr};
  if (parsed == nullptr) return std::nullopt;
  const std::unique_ptr<void, void (*)(void*)> owner{parsed, freeReplyObject};
  return copy_reply(*static_cast<const redisReply*>(parsed));
}

}  // namespace weir::redis
