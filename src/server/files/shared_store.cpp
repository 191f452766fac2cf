#include "server/files/shared_store.hpp"

#include <fmt/format.h>

#include "server/config/secrets.hpp"

namespace weir {
namespace {

constexpr const char* marker_collection = "file_store";
constexpr const char* marker_key = "marker";

class NoBytes final : public ByteSource {
 public:
  [[nodiscard]] std::uint64_t size() const override { return 0; }
  Task<std::string_view> next() override { co_return ""; }
};

FileStoreError not_shared(std::string cause) {
  FileStoreError error{std::move(cause)};
  error.code = "files_not_shared";
  error.detail = "this replica does not share the fleet's `files.store`";
  return error;
}

}  // namespace

SharedStore::SharedStore(Store& store, std::unique_ptr<FileStore> files, const Settings& settings)
    : store_{store},
      location_{settings.files.store},
      is_alone_{config::sqlite_path(settings.store.url).has_value()},
      files_{std::move(files)} {}

Task<FileStore*> SharedStore::get() { co_return is_good_ ? files_.get() : co_await check(); }

Task<FileStore*> SharedStore::check() {
  // Its folder is made at the first upload.
  if (files_ && is_alone_ && !location_.starts_with(s3_scheme)) co_return files_.get();

  auto marker = co_await store_.get_document(marker_collection, marker_key, store_.now());
  if (!files_ && marker) throw not_shared("other replicas have a `files.store`, and this one has none");
  if (!files_)
    throw Problem{400, "no_file_store",
                  "Weir keeps no files: on PostgreSQL and Redis that needs `files.store`"};
  if (!marker) marker = co_await leave_marker();

  const bool found = co_await files_->open(*marker, {}) != nullptr;
  is_good_ = found || is_alone_;
  if (is_good_) co_return files_.get();
  throw not_shared(fmt::format(
      "{} is not the file store that the fleet uses, since it lacks the marker {}. Give every replica "
      "the same `files.store`. To start afresh here, make an empty file of that name",
      location_, *marker));
}

Task<std::string> SharedStore::leave_marker() {
  const std::string marker = "weir-marker-" + random_token(16);
  NoBytes nothing;
  co_await files_->put(marker, nothing);
  if (co_await store_.add_document(marker_collection, marker_key, marker)) co_return marker;
  co_await files_->remove(marker);
  co_return (co_await store_.get_document(marker_collection, marker_key, store_.now())).value_or(marker);
}

}  // namespace weir
