#pragma once

#include "server/jobs/jobs.hpp"

// Making the children of a job.awaiting. A long list takes several commits, so that it holds up no other
// user's writes; the first stores the list, and any replica can go on from there, as the queue has room.
namespace weir {

// The arguments of Transition::await() and of its first add_children().
struct Awaiting {
  std::uint32_t awaited = 0, unmade = 0;
  std::optional<Payload> list;
  std::vector<Job> first_children;
};

// Throws unless every child fits its type and the limits.
Task<Awaiting> prepare_children(Jobs& jobs, const Job& parent, std::string_view data);
Task<Job> make_remaining_children(Jobs& jobs, Job parent);

}  // namespace weir
