#pragma once

#include <list>
#include <mutex>
#include <unordered_map>

#include <boost/unordered/unordered_map.hpp>

#include "store/sqlite/jobs.hpp"
#include "store/sqlite/journal_file.hpp"

namespace weir::sqlite {

// Filing a report in the tables touches five pages. So small ones are made durable together, as one row for
// each transaction, and held in memory. A user's are filed later, all at once: when another kind of write
// concerns that user, or they have grown large or old. Until then the tables lag for that user, and the
// writer must do their reads.
//
// A row goes into the `journal` table if its transaction writes to the database anyway, and otherwise into
// the JournalFile. So a transaction writes to only one of the two, and takes one sync.
//
// Any thread may call may_hold() and holds(). The rest is the writer's.
class Journal {
 public:
  static constexpr std::size_t max_record_bytes = 8 * 1024;
  // Bounds the rows, the memory, and the replay after a crash.
  static constexpr std::size_t max_bytes = 8 << 20;
  static constexpr Duration max_age = 5s;

  // Once the database has been read from, and after its last transaction.
  void open(const std::filesystem::path& database, bool sync);
  void close();

  // Around each transaction. The first, and the first after one that failed, replays the rows.
  void begin(Connection& db);
  void before_commit(Connection& db);
  void after_commit();
  void after_rollback();

  [[nodiscard]] static bool may_hold(const Commit& commit);
  // Holds the commit if it can, and otherwise files it, after whatever it concerns.
  Written commit(Connection& db, Sequence& sequence, Commit& commit);
  void file(Connection& db, const User& user);
  // While no write is waiting, these file users who would soon hold one up.
  [[nodiscard]] bool wants_a_lull() const;
  void use_lull(Connection& db);
  // Files some of the users who have been held since before then. True if there are more.
  bool file_older(Connection& db, Time than);

  // Whether the tables may lag for this job's id, user's key or counter's name.
  [[nodiscard]] bool holds(const std::string& name) const;
  // These add what is held to what the tables gave.
  void complete(const JobId& id, JobRecord& record) const;
  void complete(const Read& read, Page& page) const;
  [[nodiscard]] std::int64_t unfiled(const std::string& counter) const;

 private:
  struct HeldUser {
    User user;
    LogRow log;
    std::vector<JobRow*> jobs;
    std::vector<Entry> entries;
    std::size_t line_bytes = 0;
    std::string counter;              // The one that their commits add to,
    std::int64_t counted = 0;         // by how much,
    std::int64_t* unfiled = nullptr;  // and by how much all users' have.
    Time since;
    std::int64_t position = 0;  // Their first record lies past this.
  };
  using Users = std::list<HeldUser>;
  struct HeldJob {
    Users::iterator user;
    JobRow row;
    bool has_changed = false;
  };

  void replay(Connection& db, std::string_view row);
  [[nodiscard]] const HeldUser* find(const std::string& user_key) const;
  HeldJob& hold(JobRow job, Time now);
  std::optional<Written> try_to_hold(Connection& db, Term term, Commit& commit);
  LogWrite apply(HeldJob& held_job, Commit& commit);
  [[nodiscard]] std::int64_t filed_through() const {
    return users_.empty() ? position_ : users_.front().position;
  }
  void keep_within_bounds(Connection& db);
  [[nodiscard]] bool is_due_for_filing(Duration age, int users) const;
  [[nodiscard]] bool has_user_aged(Duration age) const;
  void file_oldest(Connection& db);
  void file_counter(Connection& db, const std::string& counter);
  void file(Connection& db, Users::iterator held);
  void add_name(std::string name);

  std::optional<JournalFile> file_;
  Users users_;  // Oldest first.
  std::unordered_map<std::string, Users::iterator> by_key_;
  boost::unordered_map<JobId, HeldJob> by_id_;
  std::unordered_map<std::string, std::int64_t> unfiled_;  // By the counter's name.
  std::int64_t position_ = 0;                              // Counts bytes, and numbers the rows.
  Time last_commit_, last_early_filing_;

  // Of this transaction.
  std::string row_;
  std::vector<std::string> filed_names_;
  bool changed_ = false;

  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::size_t> names_;  // Until their filing has been committed.
  bool must_replay_ = true;
};

}  // namespace weir::sqlite
