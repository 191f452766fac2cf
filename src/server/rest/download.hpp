#pragma once

#include "server/rest/call.hpp"

namespace weir::rest {

// Sends the file, or the range that is asked for, in a way that no browser runs as a page.
Task<> send_download(Call& call, const JobId& job, const JobFile& file);

}  // namespace weir::rest
