#pragma once

#include <functional>
#include <memory>
#include <ostream>

#include "store/store.hpp"

namespace weir::contract {

// One test's data, empty at first. The suite has one store at a time, which it opens, closes and destroys.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual std::unique_ptr<Store> make_store() = 0;
  // These two are called while there is no store. Rolling back loses every write since the snapshot, as a
  // failover or a restored backup does.
  virtual void snapshot() = 0;
  virtual void roll_back() = 0;
};

struct EngineKind {
  std::string name;  // Letters and digits: it ends each test's name.
  std::function<std::unique_ptr<Engine>()> start;

  friend std::ostream& operator<<(std::ostream& out, const EngineKind& kind) { return out << kind.name; }
};

}  // namespace weir::contract
