#include "store/postgres/standby_rules.hpp"

#include <algorithm>

namespace weir::postgres {

unsigned Survey::reached(std::int64_t position) const {
  return static_cast<unsigned>(
      std::ranges::count_if(standbys, [&](std::int64_t each) { return each >= position; }));
}

unsigned standbys_to_expect(unsigned expected, unsigned reached, Duration short_for) {
  constexpr Duration longest_absence = 30s;
  if (reached >= expected) return reached;
  return short_for < longest_absence ? expected : std::max(reached, 1U);
}

}  // namespace weir::postgres
