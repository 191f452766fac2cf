#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

// How a server's tools become job types.
namespace weir::bridge {

// What the operator has said about the tools. Names are the server's own, without the prefix.
struct ToolPolicy {
  std::string prefix;
  std::vector<std::string> only;  // Tools and prompts; empty for all.
  // These overrule what a tool says of itself. `*` stands for every tool that the other does not name.
  std::vector<std::string> repeatable, at_most_once;
  std::string definition = "{}";  // Fields for every type.

  [[nodiscard]] bool admits(std::string_view name) const;
};

// Each tool's JSON, by its name.
using Tools = std::map<std::string, std::string>;
Tools tools_in(std::string_view listing);

// Takes in the tools that one user's session has added or altered. One that it has dropped stays, for the
// others.
void apply_changes(Tools& tools, const Tools& before, const Tools& after);

// The prompts of a listing that the policy admits, in their order: each one's new name, and its JSON.
std::vector<std::pair<std::string, std::string>> prompts_of(std::string_view listing,
                                                            const ToolPolicy& policy);
// Throws a Problem if the policy names what the server does not have. `prompts` are with the prefix.
void check_policy(const ToolPolicy& policy, const Tools& tools, const std::vector<std::string>& prompts);

// With `_` for each character that the name of a type may not have.
std::string type_name(std::string name);

struct WrappedTool {
  std::string name;         // The server's.
  std::string definition;   // Of the type.
  bool repeatable = false;  // It may run more than once.
  bool needs_task = false;
  bool operator==(const WrappedTool&) const = default;
};

// By the type's name.
using Catalogue = std::map<std::string, WrappedTool>;
// Throws a Problem, naming both, if two tools would be one type.
Catalogue catalogue_of(const Tools& tools, const ToolPolicy& policy);

}  // namespace weir::bridge
