#include "jobs/owner_space.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "telemetry/log.hpp"

namespace weir {
namespace {

constexpr std::size_t allowances_in_limit = 256, max_allowances = 65'536;
constexpr Duration allowance_life = 30s;
// For erasing early. Those that still owe a webhook are passed over.
constexpr std::size_t jobs_considered = 16;

}  // namespace

Task<bool> OwnerSpace::has_room(const User& user, std::size_t bytes, SizeLimit limit) {
  if (!limit || spend_allowance(user.owner(), bytes, *limit)) co_return true;
  const auto stored = co_await store_.counter(partition_of(user), counter::bytes_of_owner(user));
  const std::size_t needed = static_cast<std::size_t>(std::max<std::int64_t>(stored, 0)) + bytes;
  if (needed > *limit) co_return false;
  grant(user.owner(),
        {std::min(*limit - needed, *limit / allowances_in_limit), *limit, steady_now() + allowance_life});
  co_return true;
}

Task<> OwnerSpace::make_room(const User& user, std::size_t bytes, SizeLimit limit) {
  do {
    if (co_await has_room(user, bytes, limit)) co_return;
  } while (bytes <= *limit && co_await erase_oldest(user));

  throw refuse(
      {.limit = "limits.owner_bytes",
       .detail = fmt::format("this would take the owner's unfinished jobs past {} bytes", *limit),
       .hint = "Your unfinished jobs have used all of your storage; wait for one to end, or cancel one.",
       .retry_after = 5s});
}

Task<bool> OwnerSpace::erase_oldest(const User& user) {
  const auto marks = co_await store_.scan(
      {.shelf = shelf::ended_of_owner(user), .partition = partition_of(user), .limit = jobs_considered});
  const std::vector<Job> ended = co_await ledger_.find_all(marks);
  const auto oldest =
      std::ranges::find_if(ended, [](const Job& job) { return job.notices.webhooks.empty(); });
  // If some are gone, another request is making room too.
  if (oldest == ended.end()) co_return ended.size() < marks.size();
  try {
    co_await ledger_.erase(*oldest);
    log::info("job erased early", json::Writer{}.add("job", oldest->id).add("limit", "limits.owner_bytes"));
  } catch (const Problem& problem) {
    if (problem.status != 404) throw;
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
