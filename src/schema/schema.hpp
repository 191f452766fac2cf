#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

// A JSON Schema, of draft 7 up to 2020-12. It errs towards accepting: what it cannot check, it lets pass.
// Copies are cheap, and any thread may use one.
class Schema {
 public:
  // Throws a 400 Problem if the schema is unusable.
  explicit Schema(std::string_view json);

  // Why the JSON fails the schema, naming the field; nothing if it passes.
  [[nodiscard]] std::optional<std::string> violation(std::string_view json) const;

  struct Compiled;

 private:
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace weir
