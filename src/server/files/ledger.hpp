#pragma once

#include <set>

#include "rules/job_file.hpp"
#include "store/store.hpp"

namespace weir {

// Accounts for each file that no job holds, from before its first byte is stored until after its last is
// removed. So whichever replica dies, and when, another can clear up. Any loop may use it.
class FileLedger {
 public:
  explicit FileLedger(Store& store) : store_{store} {}

  // A file is its user's upload until `expires`, and is checked `grace` later. It has no sha256 while its
  // bytes are coming.
  Task<> hold(const User& user, const JobFile& upload, Time expires, Duration grace);
  // Lets one job take it, in the commit that lists it. Call it once, before the first byte is stored.
  Task<> offer(const User& user, const std::string& id);
  Task<bool> is_on_offer(const User& user, const std::string& id);
  Task<std::vector<JobFile>> uploads_of(const User& user);
  Task<std::set<User>> users_with_uploads(const std::string& tenant);
  Task<std::optional<JobFile>> find_upload(const User& user, std::string id);
  // Ends an upload. Its bytes go unless a job has taken it.
  Task<> release(User user, std::string id);
  // The same for one whose writes may yet land, so it is checked again at its time.
  Task<> abandon(User user, std::string id);

  // A note to remove a file at that time, unless it is in use then.
  struct Note {
    std::string collection, key;
    User user;
    std::string id;
  };
  // `holder` has let go of the file.
  Task<> discard(const User& user, const std::string& id, const JobId& holder);
  Task<> check_later(const User& user, const std::string& id, Time due);

  // Those for now, which are few and quick to list; and those for later that have come due.
  Task<std::vector<Note>> discarded();
  Task<std::vector<Note>> overdue();
  enum class Holder { upload, job, nobody };
  // Withdraws the offer of an upload that has ended, and says who still holds the file. If nobody does, no
  // job can come to list it.
  Task<Holder> try_to_retire(const User& user, const std::string& id);
  Task<> settle(const Note& note);

 private:
  Task<std::vector<Note>> due_notes(std::string collection);
  Task<> set_on_offer(const User& user, const std::string& id, bool is_on_offer);
  Task<bool> has_entries(const User& user, std::string index_name);

  Store& store_;
};

}  // namespace weir
