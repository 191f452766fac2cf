#pragma once

#include "server/admission/occupancy.hpp"
#include "server/files/ledger.hpp"
#include "server/files/shared_store.hpp"
#include "server/jobs/jobs.hpp"

namespace weir {

// What the operations of this module work on. All loops of a replica share one.
struct Files {
  Files(Jobs& jobs, std::unique_ptr<FileStore> file_store)
      : jobs{jobs}, store{jobs.store, std::move(file_store), *jobs.settings.get()} {}

  // How long a file is left alone after its time, for a write that names it and is still on its way.
  [[nodiscard]] Duration grace() const {
    return std::min<Duration>(jobs.settings.get()->files.upload_ttl, 1min);
  }

  Jobs& jobs;
  SharedStore store;
  FileLedger ledger{jobs.store};
  WaitLimit transfers{"file_transfers"};
};

}  // namespace weir
