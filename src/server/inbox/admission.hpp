#pragma once

#include "server/files/files.hpp"
#include "server/jobs/submit_body.hpp"

namespace weir {

// Makes the item's job: the one that it asks for, or else a failed one that says why it was refused. It
// throws only if the store cannot do that just now, or somebody else just has.
Task<> admit(Files& files, const InboxItem& item, KeyTurns& turns);

}  // namespace weir
