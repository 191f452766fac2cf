#include "store/sqlite/gathering_vfs.hpp"

#include <string>
#include <string_view>

#include <sqlite3.h>

namespace weir::sqlite {
namespace {

// The size of the largest page, which is the most that a file system has to take at once.
constexpr std::size_t max_write_bytes = 64 * 1024;
constexpr std::size_t frame_header_bytes = 24;

// In a frame's header, the second word is zero unless the frame is the last of a commit.
bool begins_last_frame(std::string_view bytes) {
  return bytes.size() == frame_header_bytes && bytes.substr(4, 4) != std::string_view{"\0\0\0\0", 4};
}

// SQLite shows a commit to readers as soon as it has written the last frame. So that frame is never held, and
// its write brings out all that is.
class HeldFrames {
 public:
  void begin() { is_gathering_ = true; }
  void end() {
    is_gathering_ = false;
    bytes_.clear();
  }

  int write(sqlite3_file& file, std::string_view bytes, sqlite3_int64 offset) {
    if (begins_last_frame(bytes)) is_gathering_ = false;
    if (offset != offset_ + std::ssize(bytes_) || bytes_.size() + bytes.size() > max_write_bytes) {
      if (const int result = flush(file); result != SQLITE_OK) return result;
    }
    if (bytes_.empty() && !is_gathering_) return write_now(file, bytes, offset);
    if (bytes_.empty()) offset_ = offset;
    bytes_ += bytes;
    return is_gathering_ ? SQLITE_OK : flush(file);
  }

  int flush(sqlite3_file& file) {
    const int result = bytes_.empty() ? SQLITE_OK : write_now(file, bytes_, offset_);
    bytes_.clear();
    return result;
  }

 private:
  static int write_now(sqlite3_file& file, std::string_view bytes, sqlite3_int64 offset) {
    return file.pMethods->xWrite(&file, bytes.data(), static_cast<int>(bytes.size()), offset);
  }

  bool is_gathering_ = false;
  std::string bytes_;
  sqlite3_int64 offset_ = 0;
};

thread_local HeldFrames held;

// A log's file is followed in memory by that of the usual file system.
sqlite3_file& usual_file(sqlite3_file* log) { return log[1]; }

template <auto method, typename... Arguments>
int pass_on(sqlite3_file* log, Arguments... arguments) {
  sqlite3_file& file = usual_file(log);
  return (file.pMethods->*method)(&file, arguments...);
}

template <auto method, typename... Arguments>
int flush_and_pass_on(sqlite3_file* log, Arguments... arguments) {
  const int result = held.flush(usual_file(log));
  return result == SQLITE_OK ? pass_on<method>(log, arguments...) : result;
}

int write_to_log(sqlite3_file* log, const void* bytes, int size, sqlite3_int64 offset) {
  return held.write(usual_file(log), {static_cast<const char*>(bytes), static_cast<std::size_t>(size)},
                    offset);
}

using Methods = sqlite3_io_methods;
constexpr Methods log_methods{.iVersion = 1,
                              .xClose = pass_on<&Methods::xClose>,
                              .xRead = flush_and_pass_on<&Methods::xRead>,
                              .xWrite = write_to_log,
                              .xTruncate = flush_and_pass_on<&Methods::xTruncate>,
                              .xSync = flush_and_pass_on<&Methods::xSync>,
                              .xFileSize = flush_and_pass_on<&Methods::xFileSize>,
                              .xLock = pass_on<&Methods::xLock>,
                              .xUnlock = pass_on<&Methods::xUnlock>,
                              .xCheckReservedLock = pass_on<&Methods::xCheckReservedLock>,
                              .xFileControl = pass_on<&Methods::xFileControl>,
                              .xSectorSize = pass_on<&Methods::xSectorSize>,
                              .xDeviceCharacteristics = pass_on<&Methods::xDeviceCharacteristics>};

sqlite3_vfs& usual_vfs() {
  static sqlite3_vfs* const vfs = sqlite3_vfs_find(nullptr);
  return *vfs;
}

int open_file(sqlite3_vfs* /*gathering*/, const char* name, sqlite3_file* file, int flags, int* opened_as) {
  sqlite3_vfs& usual = usual_vfs();
  if ((flags & SQLITE_OPEN_WAL) == 0) return usual.xOpen(&usual, name, file, flags, opened_as);
  const int result = usual.xOpen(&usual, name, &usual_file(file), flags, opened_as);
  file->pMethods = usual_file(file).pMethods == nullptr ? nullptr : &log_methods;
  return result;
}

const char* register_vfs() {
  static sqlite3_vfs vfs = usual_vfs();
  vfs.zName = "weir";
  vfs.szOsFile += sizeof(sqlite3_file);
  vfs.xOpen = open_file;
  sqlite3_vfs_register(&vfs, 0);
  return vfs.zName;
}

}  // namespace

const char* gathering_vfs() {
  static const char* const name = register_vfs();
  return name;
}

FrameGathering::FrameGathering() { held.begin(); }

FrameGathering::~FrameGathering() { held.end(); }

}  // namespace weir::sqlite
