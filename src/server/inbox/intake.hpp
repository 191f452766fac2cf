#pragma once

#include "platform/runtime/background.hpp"
#include "server/files/files.hpp"

// Turns what applications have left in the store's inbox into jobs.
namespace weir {

// One replica at a time does so, and the jobs are made in the order of the inbox.
Task<> keep_emptying_inbox(Files& files, Background& background);

// If the inbox has this job, it is made now. So its id is good from the moment that the application commits.
Task<> admit_from_inbox(Files& files, JobId id);

}  // namespace weir
