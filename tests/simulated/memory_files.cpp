#include "memory_files.hpp"

#include <algorithm>

#include "platform/runtime/loop.hpp"

namespace weir::simulated {
namespace {

class WholeBytes final : public ByteSource {
 public:
  explicit WholeBytes(std::string bytes) : bytes_{std::move(bytes)} {}

  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  Task<std::string_view> next() override { co_return std::exchange(unread_, {}); }

 private:
  std::string bytes_;
  std::string_view unread_ = bytes_;
};

class MemoryFileStore final : public FileStore {
 public:
  explicit MemoryFileStore(MemoryFiles& files) : files_{files} {}

  Task<> put(std::string id, ByteSource& source) override {
    std::string bytes;
    for (std::string_view piece; !(piece = co_await source.next()).empty();) bytes += piece;
    (files_.late_writes ? *files_.late_writes : files_.bytes)[id] = std::move(bytes);
    if (files_.late_writes) throw FileStoreError{"the file store did not answer in time"};
  }
  Task<std::unique_ptr<ByteSource>> open(std::string id, net::ByteRange range) override {
    co_await sleep_for(files_.open_delay);
    if (!files_.bytes.contains(id)) co_return nullptr;
    co_return std::make_unique<WholeBytes>(files_.bytes.at(id).substr(range.offset, range.length));
  }
  Task<> remove(std::string id) override {
    files_.bytes.erase(id);
    co_return;
  }

 private:
  MemoryFiles& files_;
};

}  // namespace

std::size_t MemoryFiles::count() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(bytes, [](const auto& file) { return file.first.starts_with("file_"); }));
}

std::unique_ptr<FileStore> connect(MemoryFiles& files) { return std::make_unique<MemoryFileStore>(files); }

}  // namespace weir::simulated
