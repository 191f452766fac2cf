#include "jobs/owner_space.hpp"

#include <fmt/format.h>

#include "telemetry/log.hpp"

namespace weir {
namespace {

constexpr std::size_t allowances_in_limit = 256, max_allowances = 65'536;
constexpr Duration allowance_life = 30s;

}  // namespace

Task<> OwnerSpace::make_room(const User& user, std::size_t bytes, SizeLimit limit) {
  if (!limit || spend_allowance(user.owner(), bytes, *limit)) co_return;
  do {
    const auto stored = co_await store_.counter(partition_of(user), counter::bytes_of_owner(user));
    const std::size_t needed = static_cast<std::size_t>(std::max<std::int64_t>(stored, 0)) + bytes;
    if (needed <= *limit) {
      grant(user.owner(),
            {std::min(*limit - needed, *limit / allowances_in_limit), *limit, steady_now() + allowance_life});
      co_return;
    }
  } while (bytes <= *limit && co_await erase_oldest(user));

  throw refuse(
      {.limit = "limits.owner_bytes",
       .detail = fmt::format("this would take the owner's unfinished jobs past {} bytes", *limit),
       .hint = "Your unfinished jobs have used all of your storage; wait for one to end, or cancel one.",
       .retry_after = 5s});
}

Task<bool> OwnerSpace::erase_oldest(const User& user) {
  const auto oldest = co_await store_.scan(
      {.shelf = shelf::ended_of_owner(user), .partition = partition_of(user), .limit = 1});
  if (oldest.empty()) co_return false;
  try {
    co_await ledger_.erase(co_await ledger_.get(oldest.front().job));
    log::info("job erased early",
              json::Writer{}.add("job", oldest.front().job).add("limit", "limits.owner_bytes"));
  } catch (const Problem& problem) {
    if (problem.status != 404) throw;  // Another request is making room too.
  }
  co_return true;
}

bool OwnerSpace::spend_allowance(const std::string& owner, std::size_t bytes, std::size_t limit) {
  const std::scoped_lock lock{mutex_};
  const auto found = allowances_.find(owner);
  if (found == allowances_.end()) return false;
  Allowance& allowance = found->second;
  if (allowance.limit != limit || allowance.bytes < bytes || allowance.expires < steady_now()) return false;
  allowance.bytes -= bytes;
  return true;
}

void OwnerSpace::grant(const std::string& owner, Allowance allowance) {
  const std::scoped_lock lock{mutex_};
  if (allowances_.size() >= max_allowances) allowances_.clear();
  allowances_[owner] = allowance;
}

}  // namespace weir
