#pragma once

#include <fmt/core.h>

#include "platform/simulation/simulation.hpp"

namespace weir::simulator {

// The trace of a run: lines for a person, and a digest of what is too frequent to show.
class Timeline {
 public:
  Timeline(const Simulation& simulation, bool is_shown) : simulation_{simulation}, is_shown_{is_shown} {}

  template <typename... Arguments>
  void note(std::string_view who, fmt::format_string<const Arguments&...> what,
            const Arguments&... arguments) {
    if (is_shown_) show(who, fmt::vformat(what, fmt::make_format_args(arguments...)));
  }
  void add_to_digest(std::string_view bytes);
  [[nodiscard]] std::uint64_t digest() const { return digest_; }

 private:
  void show(std::string_view who, std::string_view what) const;

  const Simulation& simulation_;
  bool is_shown_;
  std::uint64_t digest_ = 0;
};

}  // namespace weir::simulator
