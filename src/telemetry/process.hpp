#pragma once

#include <cstdint>

namespace weir::metrics {

class Exposition;

struct ProcessUsage {
  double cpu_seconds = 0;
  std::uint64_t resident_bytes = 0, virtual_bytes = 0;
};
ProcessUsage process_usage();

// The standard process_* series.
void expose_process(Exposition& out);

}  // namespace weir::metrics
