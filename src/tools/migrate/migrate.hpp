#pragma once

#include <functional>
#include <stdexcept>

#include "tools/migrate/tally.hpp"

// `weir migrate`: copies one store into another, and checks the copy.
namespace weir::migrate {

struct Error : std::runtime_error {
  enum class Kind {
    refused,  // The stores are not what they must be.
    busy,     // A store is in use, full or out of reach.
    failed,
  };
  Error(Kind kind, const std::string& message) : std::runtime_error{message}, kind{kind} {}
  Kind kind;
};

struct Progress {
  std::string_view step;
  std::uint64_t rows = 0;
  std::optional<std::uint64_t> total;
};

struct Options {
  Duration replica_lease{};  // How long after its last heartbeat a replica counts as running.
  // Called on the caller's loop as each step begins, and then once a second.
  std::function<void(const Progress&)> on_progress;
};

struct Result {
  Tally contents;
  bool copied = false;  // Otherwise the target had them already.
};

// The target is marked from before its first row until it has been checked. A run that finds the mark starts
// over, since the source may have been used meanwhile. Throws Error.
Task<Result> run(transfer::Port& source, transfer::Port& target, Options options);

}  // namespace weir::migrate
