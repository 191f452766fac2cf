#include "server/serve.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/settings_flags.hpp"

namespace weir::cli {

Command serve_command() {
  const auto flags = std::make_shared<SettingsFlags>();
  const auto standby = std::make_shared<bool>(false);
  Command command{
      .name = "serve",
      .summary = "Run a replica of the server",
      .options = {{.name = "--standby",
                   .help = "Join the warm pool: be ready only while the fleet is short of replicas",
                   .into = standby.get()}},
      .run = [flags, standby]() -> int { serve(flags->sources(), *standby); }};
  flags->add_to(command);
  return command;
}

}  // namespace weir::cli
