#include "server/serve.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/settings_flags.hpp"

namespace weir::cli {

Command serve_command() {
  const auto flags = std::make_shared<SettingsFlags>();
  Command command{.name = "serve", .summary = "Run a replica of the server", .run = [flags]() -> int {
                    serve(flags->sources());
                  }};
  flags->add_to(command);
  return command;
}

}  // namespace weir::cli
