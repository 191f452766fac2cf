#pragma once

#include "server/files/files.hpp"
#include "server/jobs/submit_body.hpp"

namespace weir {

// Whether it has a key, so that its outcome may depend on the items before it.
bool must_keep_its_place(const InboxItem& item, const Limits& limits);

// Makes the item's job: the one that it asks for, or else a failed one that says why it was refused. It
// throws only if the store cannot do that just now, or somebody else just has.
Task<> admit(Files& files, const InboxItem& item, KeyTurns& turns);

}  // namespace weir
