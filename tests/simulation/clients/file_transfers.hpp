#pragma once

#include "clients/caller.hpp"

namespace weir::simulator {

// Random, and now and then empty or larger than a connection's window.
std::string choose_file(Dice& dice);

// Gives the upload's id, or nothing if it was not acknowledged.
Task<std::string> upload_file(Account& account, std::string bytes);
// Stores a file that the holder of the lease has made.
Task<> put_file(Context& context, Caller& worker, std::string job, std::string lease);
// Fetches one of the files that the job lists, if it lists any, and checks its bytes.
Task<> download_file(Context& context, Caller& caller, std::string job);

}  // namespace weir::simulator
