#include "store/sqlite/files.hpp"

#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace weir::sqlite {
namespace {

[[noreturn]] void throw_errno(const char* action, const std::string& name) {
  const int error = errno;
  throw std::system_error{error, std::generic_category(), action + name};
}

// Every path to one database leads to the same lock.
std::filesystem::path prepare_lock_path(const std::filesystem::path& database) {
  auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(database));
  if (std::filesystem::is_directory(path)) throw std::runtime_error{"it is a folder"};
  std::filesystem::create_directories(path.parent_path());
  return path += "-lock";
}

}  // namespace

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

DatabaseLock::DatabaseLock(const std::filesystem::path& database)
    : file_{prepare_lock_path(database), O_RDWR | O_CREAT} {
  if (!file_.try_lock()) {
    throw InUse{"another Weir server is using it; stop that one, or use PostgreSQL or Redis to run several"};
  }
  if (!std::filesystem::exists(database)) const File created{database, O_RDWR | O_CREAT};
}

}  // namespace weir::sqlite
