#pragma once

#include "store/contract/engine.hpp"
#include "store/memory/memory_store.hpp"

namespace weir::contract {

struct MemoryEngine : Engine {
  std::unique_ptr<Store> make_store() override { return database.connect(); }
  void snapshot() override { saved = database.snapshot(); }
  void roll_back() override { database.restore(saved); }

  memory::Database database;
  memory::Tables saved;
};

}  // namespace weir::contract
