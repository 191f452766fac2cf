#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "store/sqlite/files.hpp"

namespace weir::sqlite {

// The journal's rows, by their positions.
using JournalRows = std::map<std::int64_t, std::string>;

// A file beside the database, for the journal's rows that come with no change to a table. SQLite would write
// a page or two for each, and a flood of those stalls the disk. Here a row costs its own bytes.
//
// The file has two halves. Rows fill one from its start, and it is used again once they have all been filed.
// Its layout is part of the stored format.
class JournalFile {
 public:
  static constexpr std::int64_t half_bytes = 8 << 20;

  static std::filesystem::path path_for(const std::filesystem::path& database);
  // All that may not have been filed yet. A server may be writing meanwhile.
  static JournalRows read(const std::filesystem::path& database);

  JournalFile(const std::filesystem::path& database, bool sync);

  // As read(), and no later row is written over these before they are released.
  JournalRows recover();
  // False if the row is not stored, for want of room or for an error. Those up to `filed` have been filed.
  [[nodiscard]] bool append(std::int64_t position, std::string_view row, std::int64_t filed);
  // The filing of all rows up to here has been committed.
  void release_through(std::int64_t position);
  void remove() const;

 private:
  struct Half {
    std::int64_t start = 0, used = 0;
    std::uint64_t salt = 0;
    std::int64_t last_position = 0;
    std::int64_t allotted = 0;  // So much of it is known to have blocks on the disk.
  };
  using Halves = std::array<Half, 2>;
  static constexpr Halves empty_halves() { return {Half{0}, Half{half_bytes}}; }

  static JournalRows read(const File& file, Halves& halves);
  void allot(Half& half, std::int64_t bytes) const;
  void void_row_at(std::int64_t offset) const;

  std::filesystem::path path_;
  File file_;
  bool sync_;
  Halves halves_ = empty_halves();  // The one that is being filled is first.
};

}  // namespace weir::sqlite
