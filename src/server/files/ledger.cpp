#include "server/files/ledger.hpp"

#include "store/layout/indexing.hpp"

namespace weir {
namespace {

constexpr const char* discarded_files = "discarded_files";
constexpr const char* loose_files = "loose_files";

std::string uploads_collection(const User& user) { return "uploads." + user.key(); }

JobFile read_upload(std::string id, std::string_view text) {
  const json::Object stored{text, "an upload"};
  return {.id = std::move(id),
          .size = static_cast<std::uint64_t>(stored.integer("size").value_or(0)),
          .media_type = stored.string("media_type").value_or(""),
          .sha256 = stored.string("sha256").value_or("")};
}

std::string note_text(const User& user, const std::string& id, std::optional<Time> due) {
  return json::Writer{}.add("user", user.key()).add("id", id).add("due", due).finish();
}

}  // namespace

Task<> FileLedger::hold(const User& user, const JobFile& upload, Time expires, Duration grace) {
  co_await store_.put_document(loose_files, {upload.id, note_text(user, upload.id, expires + grace)},
                               store_.now());
  co_await store_.put_document(uploads_collection(user), {upload.id, file_json(upload).finish(), expires},
                               store_.now());
}

Task<> FileLedger::offer(const User& user, const std::string& id) { return set_on_offer(user, id, true); }

Task<bool> FileLedger::is_on_offer(const User& user, const std::string& id) {
  return has_entries(user, indexes::of_upload(id));
}

Task<> FileLedger::set_on_offer(const User& user, const std::string& id, bool is_on_offer) {
  Commit commit{.partition = partition_of(user), .essential = !is_on_offer, .now = store_.now()};
  (is_on_offer ? commit.indexed : commit.unindexed).push_back({indexes::of_upload(id), {}});
  co_await store_.commit(std::move(commit));
}

Task<bool> FileLedger::has_entries(const User& user, std::string index_name) {
  const Scan first{.index_name = std::move(index_name), .partition = partition_of(user), .limit = 1};
  co_return !(co_await store_.scan(first)).empty();
}

Task<std::vector<JobFile>> FileLedger::uploads_of(const User& user) {
  std::vector<JobFile> uploads;
  for (Document& document : co_await store_.list_documents(uploads_collection(user), store_.now()))
    uploads.push_back(read_upload(std::move(document.key), document.value));
  co_return uploads;
}

Task<std::set<User>> FileLedger::users_with_uploads(const std::string& tenant) {
  std::set<User> users;
  for (const Document& note : co_await store_.list_documents(loose_files, store_.now())) {
    User user = User::from_key(json::Object{note.value, "a note on a file"}.required_string("user"));
    if (user.tenant == tenant) users.insert(std::move(user));
  }
  co_return users;
}

Task<std::optional<JobFile>> FileLedger::find_upload(const User& user, std::string id) {
  const auto stored = co_await store_.get_document(uploads_collection(user), id, store_.now());
  if (!stored) co_return std::nullopt;
  co_return read_upload(std::move(id), *stored);
}

Task<> FileLedger::release(User user, std::string id) {
  co_await abandon(user, id);
  co_await store_.erase_document(loose_files, id);
}

Task<> FileLedger::abandon(User user, std::string id) {
  co_await store_.erase_document(uploads_collection(user), id);
  if (co_await try_to_retire(user, id) == Holder::nobody) co_await discard(user, id, "");
}

// Each holder has a note of its own, so that settling one's cannot lose another's.
Task<> FileLedger::discard(const User& user, const std::string& id, const JobId& holder) {
  return store_.put_document(discarded_files, {id + '.' + holder, note_text(user, id, {})}, store_.now());
}

// The note has a key of its own, so that settling an earlier one cannot lose it.
Task<> FileLedger::check_later(const User& user, const std::string& id, Time due) {
  return store_.put_document(loose_files, {id + '.' + format_time(due), note_text(user, id, due)},
                             store_.now());
}

Task<std::vector<FileLedger::Note>> FileLedger::discarded() { return due_notes(discarded_files); }
Task<std::vector<FileLedger::Note>> FileLedger::overdue() { return due_notes(loose_files); }

Task<std::vector<FileLedger::Note>> FileLedger::due_notes(std::string collection) {
  const Time now = store_.now();
  std::vector<Note> notes;
  for (Document& document : co_await store_.list_documents(collection, now)) {
    const json::Object note{document.value, "a note on a file"};
    if (parse_time(note.string("due").value_or("")) > now) continue;
    notes.push_back({collection, std::move(document.key), User::from_key(note.required_string("user")),
                     note.required_string("id")});
  }
  co_return notes;
}

// In the order in which a file passes from the one to the other.
Task<FileLedger::Holder> FileLedger::try_to_retire(const User& user, const std::string& id) {
  if (co_await is_on_offer(user, id)) {
    if (co_await find_upload(user, id)) co_return Holder::upload;
    co_await set_on_offer(user, id, false);
  }
  co_return co_await has_entries(user, indexes::of_file(id)) ? Holder::job : Holder::nobody;
}

Task<> FileLedger::settle(const Note& note) { co_await store_.erase_document(note.collection, note.key); }

}  // namespace weir
