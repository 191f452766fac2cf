#include "server/admission/pace.hpp"

#include <algorithm>

namespace weir::pace {
namespace {

constexpr Duration note_life = 5s;

std::string presence_set_of(const JobId& job) { return join_key("pace", job); }

}  // namespace

Task<> tell(Store& store, const JobId& job, std::string reader, std::optional<std::size_t> bytes_behind) {
  const Time now = store.now();
  Document member{std::move(reader), bytes_behind ? std::to_string(*bytes_behind) : "", now + note_life};
  co_await store.presence(presence_set_of(job), std::move(member), now);
}

Task<std::size_t> fastest_reader_behind(Store& store, const JobId& job) {
  std::optional<std::size_t> least;
  for (const Document& member : co_await store.presence(presence_set_of(job), std::nullopt, store.now())) {
    least = std::min(least.value_or(SIZE_MAX), parse_number<std::size_t>(member.value).value_or(0));
  }
  co_return least.value_or(0);
}

}  // namespace weir::pace
