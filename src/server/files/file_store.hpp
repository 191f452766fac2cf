#pragma once

#include <memory>

#include "platform/base/byte_source.hpp"
#include "platform/base/problem.hpp"
#include "platform/net/byte_range.hpp"
#include "server/config/settings.hpp"

namespace weir {

// Where the bytes of files lie, under ids that Weir makes of letters, digits and hyphens. An id is written
// once. Any loop may use it. Its own failures are thrown as a FileStoreError.
class FileStore {
 public:
  virtual ~FileStore() = default;

  // Returns once the bytes are durable. What the source throws is passed on.
  virtual Task<> put(std::string id, ByteSource& source) = 0;
  // Null if there is no such file.
  virtual Task<std::unique_ptr<ByteSource>> open(std::string id, net::ByteRange range) = 0;
  // One that is not there is no error.
  virtual Task<> remove(std::string id) = 0;
};

// Its cause names paths and hosts, so it is for the log and not for callers.
struct FileStoreError : Problem {
  explicit FileStoreError(std::string cause)
      : Problem{503, "files_unavailable", "the file store cannot be used; Weir's log has the cause"},
        cause{std::move(cause)} {
    retry_after = 1s;
  }
  std::string cause;
};

std::unique_ptr<FileStore> make_folder_store(const std::string& folder);
std::unique_ptr<FileStore> make_s3_store(const FileSettings& settings);
// The one that `files.store` names. Null if that is unset.
inline std::unique_ptr<FileStore> make_file_store(const FileSettings& settings) {
  if (settings.store.starts_with(s3_scheme)) return make_s3_store(settings);
  return settings.store.empty() ? nullptr : make_folder_store(settings.store);
}

}  // namespace weir
