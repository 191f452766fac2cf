#include "fleet/file_server.hpp"

namespace weir::simulator {
namespace {

class StoredBytes final : public ByteSource {
 public:
  explicit StoredBytes(std::string bytes) : bytes_{std::move(bytes)} {}

  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  Task<std::string_view> next() override {
    constexpr std::size_t piece_bytes = 4096;
    const std::string_view piece = unread_.substr(0, piece_bytes);
    unread_.remove_prefix(piece.size());
    co_return piece;
  }

 private:
  std::string bytes_;
  std::string_view unread_ = bytes_;
};

}  // namespace

class FileServer::Link final : public FileStore {
 public:
  Link(FileServer& server, std::string replica) : server_{server}, replica_{std::move(replica)} {}

  Task<> put(std::string id, ByteSource& source) override {
    std::string bytes;
    for (std::string_view piece; !(piece = co_await source.next()).empty();) bytes += piece;
    co_await travel();
    if (context_.strikes(Fault::file_write_late, 0.03, replica_)) {
      const Loop::Scope scope{*context_.loop};
      context_.after(context_.dice.between(1ms, 4s),
                     [&server = server_, id, bytes] { server.keep(id, bytes); });
      throw FileStoreError{"the file store did not answer in time"};
    }
    server_.keep(id, std::move(bytes));
    co_await travel();
  }

  Task<std::unique_ptr<ByteSource>> open(std::string id, net::ByteRange range) override {
    co_await travel();
    const auto found = server_.files_.find(id);
    if (found == server_.files_.end()) co_return nullptr;
    co_return std::make_unique<StoredBytes>(found->second.substr(range.offset, range.length));
  }

  Task<> remove(std::string id) override {
    co_await travel();
    if (server_.files_.erase(id) > 0) {
      context_.timeline.note("files", "{} removes {}", replica_, id);
      context_.ledger.note_file_removed(id);
    }
    co_await travel();
  }

 private:
  Task<> travel() {
    const bool is_slow = context_.strikes(Fault::file_store_slow, 0.05, replica_);
    co_await sleep_for(context_.dice.between(100us, is_slow ? 2000ms : 20ms));
    if (context_.strikes(Fault::file_store_error, 0.03, replica_))
      throw FileStoreError{"the connection to the file store was cut"};
  }

  FileServer& server_;
  Context& context_ = server_.context_;
  std::string replica_;
};

std::unique_ptr<FileStore> FileServer::connect(std::string replica) {
  return std::make_unique<Link>(*this, std::move(replica));
}

void FileServer::keep(const std::string& id, std::string bytes) {
  context_.timeline.note("files", "keeps {}", id);
  context_.ledger.note_file_stored(id, bytes);
  files_[id] = std::move(bytes);
}

std::string FileServer::leftover() const {
  for (const auto& [id, bytes] : files_) {
    if (id.starts_with("file_") && !context_.ledger.is_file_in_doubt(id)) return id;
  }
  return {};
}

}  // namespace weir::simulator
