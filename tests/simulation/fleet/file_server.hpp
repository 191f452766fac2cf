#pragma once

#include "harness/context.hpp"
#include "server/files/file_store.hpp"

namespace weir::simulator {

// The file store that all replicas share. It tells the ledger of each file that comes and goes.
class FileServer {
 public:
  explicit FileServer(Context& context) : context_{context} {}

  // As one replica reaches it: calls take time, and fail before or after they have had their effect.
  std::unique_ptr<FileStore> connect(std::string replica);
  // A file that should have been removed. Empty if there is none.
  [[nodiscard]] std::string leftover() const;

 private:
  class Link;

  void keep(const std::string& id, std::string bytes);

  Context& context_;
  std::map<std::string, std::string> files_;  // Their bytes, by id.
};

}  // namespace weir::simulator
