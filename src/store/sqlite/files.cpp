#include "store/sqlite/files.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

namespace weir::sqlite {
namespace {

[[noreturn]] void throw_errno(const char* action, const std::string& name) {
  const int error = errno;
  throw std::system_error{error, std::generic_category(), action + name};
}

std::filesystem::path prepare_lock_path(const std::filesystem::path& database) {
  if (std::filesystem::is_directory(database)) throw std::runtime_error{"it is a folder"};
  auto path = path_beside(database, "-lock");
  std::filesystem::create_directories(path.parent_path());
  return path;
}

}  // namespace

std::filesystem::path path_beside(const std::filesystem::path& database, std::string_view suffix) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(database)) += suffix;
}

File::File(const std::filesystem::path& path, int flags)
    : name_{path}, descriptor_{::open(name_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)} {
  if (descriptor_ < 0) throw_errno("cannot open ", name_);
}

File::~File() { ::close(descriptor_); }

bool File::try_lock() const {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw_errno("cannot lock ", name_);
  return false;
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) throw_errno("cannot write ", name_);
}

bool File::try_sync_data() const { return ::fdatasync(descriptor_) == 0; }

std::string File::read_at(std::int64_t offset, std::int64_t most) const {
  std::string bytes(std::clamp<std::int64_t>(::lseek(descriptor_, 0, SEEK_END) - offset, 0, most), '\0');
  std::size_t size = 0;
  while (const ssize_t got = ::pread(descriptor_, bytes.data() + size, bytes.size() - size, offset)) {
    if (got < 0) throw_errno("cannot read ", name_);
    size += static_cast<std::size_t>(got);
    offset += got;
  }
  bytes.resize(size);
  return bytes;
}

bool File::try_write_at(std::int64_t offset, std::string_view first, std::string_view second) const {
  const std::array parts{iovec{const_cast<char*>(first.data()), first.size()},
                         iovec{const_cast<char*>(second.data()), second.size()}};
  return ::pwritev(descriptor_, parts.data(), parts.size(), offset) == std::ssize(first) + std::ssize(second);
}

DatabaseLock::DatabaseLock(const std::filesystem::path& database)
    : file_{prepare_lock_path(database), O_RDWR | O_CREAT} {
  if (!file_.try_lock()) {
    throw InUse{"another Weir server is using it; stop that one, or use PostgreSQL or Redis to run several"};
  }
  if (!std::filesystem::exists(database)) const File created{database, O_RDWR | O_CREAT};
}

}  // namespace weir::sqlite
