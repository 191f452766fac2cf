#include "bridge/catalogue.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "bridge/message.hpp"

namespace weir::bridge {
namespace {

bool names(const std::vector<std::string>& list, std::string_view name) {
  return std::ranges::find(list, name) != list.end();
}

bool is_repeatable(const std::string& name, std::string_view tool, const ToolPolicy& policy) {
  for (const std::string_view named : {std::string_view{name}, std::string_view{"*"}}) {
    if (names(policy.at_most_once, named)) return false;
    if (names(policy.repeatable, named)) return true;
  }
  return member_at(tool, {"annotations", "readOnlyHint"}) == "true" ||
         member_at(tool, {"annotations", "idempotentHint"}) == "true";
}

WrappedTool wrap(const std::string& name, std::string_view tool, const ToolPolicy& policy) {
  const bool repeatable = is_repeatable(name, tool, policy);
  const bool needs_task = text_at(tool, {"execution", "taskSupport"}) == "required";
  const auto operators = [&](std::string_view field, std::string_view otherwise) {
    const std::string_view given = member_at(policy.definition, {field});
    return given.empty() ? otherwise : given;
  };
  std::string meta{member_at(tool, {"_meta"})};
  if (const auto icons = member_at(tool, {"icons"}); !icons.empty())
    meta = edited(meta, {{"dev.weir/icons", icons}});
  std::string definition = edited(
      policy.definition, {{"title", member_at(tool, {"title"})},
                          {"description", member_at(tool, {"description"})},
                          {"input_schema", member_at(tool, {"inputSchema"})},
                          {"output_schema", member_at(tool, {"outputSchema"})},
                          {"annotations", member_at(tool, {"annotations"})},
                          {"meta", meta},
                          {"public", operators("public", "true")},
                          {"attempts", repeatable ? operators("attempts", "") : "1"},
                          {"task_support", operators("task_support", needs_task ? R"("required")" : "")}});
  return {name, std::move(definition), repeatable, needs_task};
}

}  // namespace

bool ToolPolicy::admits(std::string_view name) const { return only.empty() || names(only, name); }

Tools tools_in(std::string_view listing) {
  Tools tools;
  for (const std::string_view tool : elements_of(member_at(listing, {"tools"}))) {
    if (std::string name = text_at(tool, {"name"}); !name.empty()) tools.emplace(std::move(name), tool);
  }
  return tools;
}

void apply_changes(Tools& tools, const Tools& before, const Tools& after) {
  for (const auto& [name, tool] : after) {
    if (const auto old = before.find(name); old == before.end() || old->second != tool) tools[name] = tool;
  }
}

std::vector<std::pair<std::string, std::string>> prompts_of(std::string_view listing,
                                                            const ToolPolicy& policy) {
  std::vector<std::pair<std::string, std::string>> prompts;
  for (const std::string_view prompt : elements_of(member_at(listing, {"prompts"}))) {
    const std::string name = text_at(prompt, {"name"});
    if (name.empty() || !policy.admits(name)) continue;
    prompts.emplace_back(policy.prefix + name, edited(prompt, {{"name", json::quote(policy.prefix + name)}}));
  }
  return prompts;
}

void check_policy(const ToolPolicy& policy, const Tools& tools, const std::vector<std::string>& prompts) {
  const auto unknown = [&](std::string_view option, std::string_view name) {
    std::vector<std::string_view> known;
    for (const auto& [each, tool] : tools) known.push_back(each);
    return invalid(fmt::format("{} names `{}`, but the MCP server's tools are: {}", option, name,
                               fmt::join(known, ", ")));
  };
  for (const std::string& name : policy.only) {
    if (!tools.contains(name) && !names(prompts, policy.prefix + name)) throw unknown("--only", name);
  }
  for (const std::string& name : policy.repeatable) {
    if (name != "*" && !tools.contains(name)) throw unknown("--repeatable", name);
  }
  for (const std::string& name : policy.at_most_once) {
    if (name != "*" && !tools.contains(name)) throw unknown("--at-most-once", name);
  }
}

std::string type_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return !std::isalnum(c) && c != '-' && c != '.'; }, '_');
  return name;
}

Catalogue catalogue_of(const Tools& tools, const ToolPolicy& policy) {
  Catalogue catalogue;
  for (const auto& [name, tool] : tools) {
    if (!policy.admits(name)) continue;
    const auto [entry, added] = catalogue.emplace(type_name(policy.prefix + name), wrap(name, tool, policy));
    if (added) continue;
    throw Problem{409, "name_clash",
                  fmt::format("the tools `{}` and `{}` would both be the type {}; choose with --only",
                              entry->second.name, name, entry->first)};
  }
  return catalogue;
}

}  // namespace weir::bridge
