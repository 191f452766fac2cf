#pragma once

#include <span>
#include <variant>

#include "store/catalogue.hpp"
#include "store/records.hpp"

// A store's whole contents, in a form that is the same for every engine. Rates, presence sets and blobs that
// no commit has kept are left out: they belong to replicas and requests, which a move does not outlast.
namespace weir::transfer {

struct LogRow {
  User user;
  LogBounds bounds;
};

struct JobRow {
  User user;
  JobId id;
  Stage stage = Stage::unfinished;
  std::string lease;
  JobRecord record;
};

struct EntryRow {
  User user;
  Entry entry;
};

struct AttachmentRow {
  JobId job;
  std::string name, text;
};

struct ChunkRow {
  JobId job;
  std::uint64_t blob = 0;
  std::size_t index = 0;
  std::string bytes;
};

// Expired ones too, so that two readings agree.
struct DocumentRow {
  std::string collection;
  Document document;
};

struct IndexRow {
  std::size_t partition = 0;
  IndexKey key;
};

struct CounterRow {
  std::size_t partition = 0;
  std::string name;
  std::int64_t value = 0;
  bool in_totals = false;
};

// A job or a group under a path: see queue.hpp. Turns that a store gives later come after those that it took.
struct QueueRow {
  std::size_t partition = 0;
  std::string path;
  std::int64_t position = 0;
  std::string name;
  bool is_job = false;
};

using Row = std::variant<LogRow, JobRow, EntryRow, AttachmentRow, ChunkRow, DocumentRow, IndexRow, CounterRow,
                         QueueRow>;

class RowSink {
 public:
  virtual ~RowSink() = default;
  virtual Task<> add(Row row) = 0;
};

// A store has this document for as long as it is being filled, and no replica serves it until then.
inline constexpr const char* mark_collection = "migration";
inline constexpr const char* mark_key = "unfinished";

struct Presence {
  Time now;  // By the store's clock.
  std::vector<Document> members;
};

// The seam for moving a store that no replica is using. All calls come from one loop, one at a time, and may
// block it. They throw as Store::open() does.
class Port {
 public:
  virtual ~Port() = default;

  // Changes nothing. False if Weir has never kept anything there. Once it has been called, await close().
  virtual Task<bool> connect() = 0;
  // Works on every format. An engine that serves one process has no members, and open() throws in their
  // place.
  virtual Task<Presence> presence(std::string presence_set) = 0;
  // Creates the format or brings it up to date. The calls below need it.
  virtual Task<> open() = 0;
  virtual Task<> close() = 0;

  // Gives every row, holding few at a time. Logs come before jobs, and jobs before their entries and
  // attachments. A user's entries come in order.
  virtual Task<> read(RowSink& sink) = 0;
  // Stores rows durably. They come in that same order. A log goes on in a new epoch after its last one.
  virtual Task<> write(std::span<const Row> rows) = 0;
  // Erases every row but the mark.
  virtual Task<> clear() = 0;
  // How many submits wait for a replica to take them in. They are not rows, and clear() leaves them.
  virtual Task<std::size_t> inbox_size() { co_return 0; }

  // The mark's value. An empty one stands for none.
  virtual Task<std::string> mark() = 0;
  virtual Task<> set_mark(std::string value) = 0;
};

}  // namespace weir::transfer
