#include "server/files/sweeper.hpp"

#include "platform/log/log.hpp"

namespace weir {
namespace {

constexpr Duration sweep_interval = 1s;
constexpr std::size_t removals_at_once = 16;

Task<FileLedger::Holder> remove_if_unused(Files& files, const User& user, const std::string& id) {
  FileStore* store = co_await files.store.get();
  const FileLedger::Holder holder = co_await files.ledger.try_to_retire(user, id);
  if (holder != FileLedger::Holder::nobody) co_return holder;
  // A failover must not bring back a job whose files have gone.
  co_await files.jobs.store.confirm(partition_of(user));
  co_await store->remove(id);
  co_return holder;
}

// A job leaves a note when it lets go of a file, but an upload only expires.
Task<> act_on(Files& files, const FileLedger::Note& note) {
  if (co_await remove_if_unused(files, note.user, note.id) != FileLedger::Holder::upload)
    co_await files.ledger.settle(note);
}

Task<> act_on_all(Files& files, std::vector<FileLedger::Note> notes, const Background& background) {
  for (auto note = notes.begin(); note != notes.end() && !background.stopping();) {
    std::vector<Task<>> some;
    for (; note != notes.end() && some.size() < removals_at_once; ++note)
      some.push_back(act_on(files, *note));
    co_await all(std::move(some));
  }
}

// False if the store is full.
Task<bool> try_to_discard(Files& files, const Job& job, const JobFile& file) try {
  co_await files.ledger.discard(job.user, file.id, job.id);
  co_return true;
} catch (const Problem& problem) {
  if (problem.code != "store_full") throw;
  co_return false;
}

}  // namespace

Task<> sweep_files(Files& files, Background& background) {
  std::string trouble;
  Instant next_check;
  for (Duration pause{}; co_await background.sleep_for(pause);) {
    pause = sweep_interval;
    try {
      if (steady_now() >= next_check) {
        co_await files.store.check();
        co_await act_on_all(files, co_await files.ledger.overdue(), background);
        next_check = steady_now() + files.grace();
      }
      co_await act_on_all(files, co_await files.ledger.discarded(), background);
      if (!std::exchange(trouble, {}).empty()) log::info("the file store works again");
    } catch (const FileStoreError& error) {
      if (std::exchange(trouble, error.cause) != error.cause)
        log::error("the file store cannot be used", json::Writer{}.add("cause", error.cause));
      next_check = {};
    } catch (const Problem& problem) {
      if (problem.code == "no_file_store") pause = files.grace();
      log::debug("no files are swept", json::Writer{}.add("cause", problem.detail));
    }
  }
}

Task<> discard_files_of(Files& files, const Job& job) {
  for (const auto* list : {&job.input_files, &job.files}) {
    for (const JobFile& file : *list) {
      // Erasing is how a full store gets room again, so it cannot wait for a note.
      if (!co_await try_to_discard(files, job, file)) co_await remove_if_unused(files, job.user, file.id);
    }
  }
}

}  // namespace weir
