#include "store/sqlite/journal_file.hpp"

#include <bit>
#include <cstring>
#include <system_error>

#include <fcntl.h>
#include <zlib.h>

#include "platform/runtime/world.hpp"

namespace weir::sqlite {
namespace {

constexpr std::int64_t growth_bytes = 128 * 1024;

// It comes before each row.
struct Header {
  // Random, and new each time that the half is begun. So neither an older row nor the text of an event that
  // lies beyond the last row can pass for the next.
  std::uint64_t salt = 0;
  std::int64_t position = 0, filed = 0;
  std::uint32_t size = 0;
  std::uint32_t checksum = 0;  // Of the fields before it and the row.

  [[nodiscard]] auto bytes() const { return std::bit_cast<std::array<char, 32>>(*this); }

  [[nodiscard]] std::uint32_t checksum_with(std::string_view row) const {
    const auto* fields = reinterpret_cast<const Bytef*>(this);
    const uLong of_fields = crc32_z(0, fields, offsetof(Header, checksum));
    return crc32_z(of_fields, reinterpret_cast<const Bytef*>(row.data()), row.size());
  }
};
static_assert(std::endian::native == std::endian::little);

}  // namespace

std::filesystem::path JournalFile::path_for(const std::filesystem::path& database) {
  return path_beside(database, "-reports");
}

JournalRows JournalFile::read(const std::filesystem::path& database) try {
  Halves halves = empty_halves();
  return read(File{path_for(database), O_RDONLY}, halves);
} catch (const std::system_error& error) {
  if (error.code() != std::errc::no_such_file_or_directory) throw;
  return {};
}

JournalRows JournalFile::read(const File& file, Halves& halves) {
  JournalRows all;
  for (Half& half : halves) {
    const std::string content = file.read_at(half.start, half_bytes);
    JournalRows rows;
    Header header;
    for (std::string_view rest = content; rest.size() >= sizeof header; rest.remove_prefix(header.size)) {
      std::memcpy(&header, rest.data(), sizeof header);
      rest.remove_prefix(sizeof header);
      const std::string_view row = rest.substr(0, header.size);
      const bool is_whole = row.size() == header.size && header.checksum == header.checksum_with(row);
      if (!is_whole || (half.used > 0 && header.salt != half.salt)) break;
      half = {half.start, half_bytes, header.salt, header.position};
      rows.erase(rows.begin(), rows.upper_bound(header.filed));
      rows.emplace(header.position, row);
    }
    all.merge(rows);
  }
  return all;
}

JournalFile::JournalFile(const std::filesystem::path& database, bool sync)
    : path_{path_for(database)}, file_{path_, O_RDWR | O_CREAT}, sync_{sync} {
  if (!sync) return;
  file_.sync();
  File{path_.parent_path(), O_RDONLY | O_DIRECTORY}.sync();
}

JournalRows JournalFile::recover() {
  halves_ = empty_halves();
  return read(file_, halves_);
}

bool JournalFile::append(std::int64_t position, std::string_view row, std::int64_t filed) {
  const auto size = static_cast<std::int64_t>(sizeof(Header) + row.size());
  if (halves_[0].used + size > half_bytes && halves_[1].used == 0) std::swap(halves_[0], halves_[1]);
  Half& half = halves_[0];
  if (half.used + size > half_bytes) return false;
  if (half.used == 0) half.salt = random_id();
  if (sync_ && half.used + size > half.allotted) allot(half, half.used + size);

  Header header{half.salt, position, filed, static_cast<std::uint32_t>(row.size())};
  header.checksum = header.checksum_with(row);
  const auto bytes = header.bytes();
  if (!file_.try_write_at(half.start + half.used, {bytes.data(), bytes.size()}, row) ||
      (sync_ && !file_.try_sync_data())) {
    void_row_at(half.start + half.used);
    return false;
  }
  half.used += size;
  half.last_position = position;
  return true;
}

void JournalFile::release_through(std::int64_t position) {
  for (Half& half : halves_) {
    if (half.used == 0 || half.last_position > position) continue;
    // Replaying its rows would change nothing, but a backup would copy them long after their jobs' erasure.
    void_row_at(half.start);
    half.used = 0;
  }
}

// Syncing a file that has grown writes the file system's own records too, so it grows in few steps. A failure
// here is left for the row's own write to meet.
void JournalFile::allot(Half& half, std::int64_t bytes) const {
  half.allotted = std::min(bytes + growth_bytes, half_bytes);
  std::ignore = file_.try_write_at(half.start + bytes, std::string(half.allotted - bytes, '\0'), {});
}

void JournalFile::void_row_at(std::int64_t offset) const {
  const auto blank = Header{}.bytes();
  std::ignore = file_.try_write_at(offset, {blank.data(), blank.size()}, {});
}

void JournalFile::remove() const {
  std::error_code harmless;
  std::filesystem::remove(path_, harmless);
}

}  // namespace weir::sqlite
