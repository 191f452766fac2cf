#pragma once

#include <cstdint>
#include <string>

// Numbers and texts, one after another in a bytea. A number takes seven bits a byte, the lowest first, and a
// text is its length and then its bytes. This is part of the stored format.
namespace weir::postgres {

inline void pack_one(std::string& out, std::integral auto number) {
  auto rest = static_cast<std::uint64_t>(number);
  for (; rest >= 0x80; rest >>= 7) out += static_cast<char>(rest | 0x80);
  out += static_cast<char>(rest);
}

inline void pack_one(std::string& out, std::string_view text) {
  pack_one(out, text.size());
  out += text;
}

void pack(std::string& out, const auto&... values) { (pack_one(out, values), ...); }

// Past the end it gives zeros and empty texts.
class Unpacker {
 public:
  explicit Unpacker(std::string_view packed) : rest_{packed} {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  std::uint64_t count() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; !done() && shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) break;
    }
    return value;
  }
  std::int64_t number() { return static_cast<std::int64_t>(count()); }

  std::string text() {
    const std::size_t size = count();
    std::string taken{rest_.substr(0, size)};
    rest_.remove_prefix(taken.size());
    return taken;
  }

 private:
  std::string_view rest_;
};

}  // namespace weir::postgres
