#include "store/postgres/statement.hpp"

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

namespace weir::postgres {
namespace {

template <typename Number>
void append_big_endian(std::string& out, Number number) {
  const Number swapped = boost::endian::native_to_big(number);
  out.append(reinterpret_cast<const char*>(&swapped), sizeof swapped);
}

}  // namespace

void encode(std::string& out, std::string_view text) {
  append_big_endian(out, static_cast<std::int32_t>(text.size()));
  out.append(text);
}

void encode_int8(std::string& out, std::int64_t number) {
  append_big_endian(out, std::int32_t{sizeof number});
  append_big_endian(out, number);
}

void encode(std::string& out, std::nullopt_t /*null*/) { append_big_endian(out, std::int32_t{-1}); }

Statement Statement::plain(std::string sql) {
  Statement statement;
  statement.plain_ = std::move(sql);
  return statement;
}

void Statement::add_array(std::uint32_t element_type, std::size_t size, std::string_view elements) {
  // Dimensions, a flag that the server ignores, the type, the length and the first subscript.
  const std::array<std::uint32_t, 5> header{1, 0, element_type, static_cast<std::uint32_t>(size), 1};
  ++count_;
  append_big_endian(values_, static_cast<std::int32_t>(sizeof header + elements.size()));
  for (const std::uint32_t field : header) append_big_endian(values_, field);
  values_.append(elements);
}

std::string Statement::sql(std::string_view schema) const {
  if (function_.empty()) return plain_;
  std::string text = fmt::format("SELECT * FROM {}.{}(", schema, function_);
  for (std::size_t number = 1; number <= count_; ++number)
    fmt::format_to(std::back_inserter(text), "{}${}", number == 1 ? "" : ",", number);
  return text + ')';
}

std::pair<std::vector<const char*>, std::vector<int>> Statement::parameters() const {
  std::vector<const char*> pointers;
  std::vector<int> lengths;
  for (const char* at = values_.data(); pointers.size() < count_; at += lengths.back()) {
    const std::int32_t length = boost::endian::load_big_s32(reinterpret_cast<const unsigned char*>(at));
    at += sizeof length;
    pointers.push_back(length < 0 ? nullptr : at);
    lengths.push_back(std::max(length, 0));
  }
  return {std::move(pointers), std::move(lengths)};
}

}  // namespace weir::postgres
