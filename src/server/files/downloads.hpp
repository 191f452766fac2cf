#pragma once

#include "server/files/files.hpp"

namespace weir {

// Throws a Problem that says why, if the bytes cannot be had.
Task<std::unique_ptr<ByteSource>> open_file(Files& files, const JobId& job, const JobFile& file,
                                            net::ByteRange range);

}  // namespace weir
