#include "tools/migrate/migrate.hpp"

#include <fmt/format.h>

#include "tools/migrate/side.hpp"

namespace weir::migrate {
namespace {

using enum Error::Kind;

// A page is written when it reaches either of these.
constexpr std::size_t rows_per_page = 5000, bytes_per_page = 4 << 20;

// The newest run has the target. That lets one begin at once after a kill, with no lock to wait out.
Task<> require_mark(Side& target, const std::string& mark) {
  if (co_await target.mark() != mark) throw Error{failed, "another `weir migrate` has taken over the target"};
}

class CopySink final : public transfer::RowSink {
 public:
  CopySink(Side& target, const std::string& mark, std::int64_t first_turn, RowCount& done)
      : target_{target}, mark_{mark}, first_turn_{first_turn}, done_{done} {}

  Task<> add(transfer::Row row) override {
    // One engine's turns may lie beyond all that another can give.
    if (auto* group = std::get_if<transfer::QueueRow>(&row); group != nullptr && !group->is_job)
      group->position -= first_turn_ - 1;
    page_bytes_ += size_of(row);
    page_.push_back(std::move(row));
    if (page_.size() == rows_per_page || page_bytes_ >= bytes_per_page) co_await flush();
  }

  Task<> flush() {
    co_await require_mark(target_, mark_);
    co_await target_.write(page_);
    done_ += page_.size();
    page_.clear();
    page_bytes_ = 0;
  }

 private:
  Side& target_;
  const std::string& mark_;
  std::int64_t first_turn_;
  RowCount& done_;
  std::vector<transfer::Row> page_;
  std::size_t page_bytes_ = 0;
};

class Migration {
 public:
  Migration(transfer::Port& source, transfer::Port& target, Options options)
      : options_{std::move(options)}, source_{"source", source}, target_{"target", target} {}

  Task<Result> run() {
    TaskGroup reporter;
    reporter.start(keep_reporting());
    Outcome<Result> outcome;
    co_await outcome.capture(move());
    ended_.notify();
    co_await reporter.join();
    co_await source_.close();
    co_await target_.close();
    co_return outcome.take();
  }

 private:
  Task<Result> move() {
    const Error no_source{refused, "the source holds nothing of Weir's; check its URL and settings"};
    if (!co_await source_.connect()) throw Error{no_source};
    co_await source_.require_idle(options_.replica_lease);
    // Before the long reading, so that a mistake in its URL is told at once.
    if (co_await target_.connect()) co_await target_.require_idle(options_.replica_lease);

    co_await source_.open();
    if (!(co_await source_.mark()).empty())
      throw Error{refused, "the source is itself an unfinished copy; move the store that it was copied from"};
    co_await require_empty_inbox();
    begin("Reading the source");
    const Tally contents = co_await source_.tally(done_);
    if (contents.rows() == 0) throw Error{no_source};

    co_await target_.open();
    if (co_await target_.inbox_size() > 0)
      throw Error{refused, "the target holds other data: submits from SQL that are not jobs yet"};
    const bool unfinished = !(co_await target_.mark()).empty();
    if (!unfinished && co_await target_has(contents)) co_return Result{contents, false};
    co_await target_.set_mark(mark_);
    if (unfinished) {
      begin("Erasing an unfinished copy");
      co_await target_.clear();
    }
    co_await copy(contents);
    co_await check(contents);
    co_await require_mark(target_, mark_);
    co_await target_.set_mark("");
    co_return Result{contents, true};
  }

  // Only a replica can judge a submit, and only one kind of store could hold it unjudged.
  Task<> require_empty_inbox() {
    const std::size_t waiting = co_await source_.inbox_size();
    if (waiting == 0) co_return;
    throw Error{busy,
                fmt::format("the source has submits from SQL that are not jobs yet ({}); stop what calls "
                            "its `submit` function, run a replica on it until they are, and run this again",
                            waiting)};
  }

  // False if it is empty. Throws if it has anything else.
  Task<bool> target_has(const Tally& contents) {
    begin("Reading the target");
    const Tally found = co_await target_.tally(done_);
    if (found.rows() > 0 && !found.differences(contents).empty()) {
      throw Error{refused,
                  fmt::format("the target holds other data ({}); name an empty store", found.summary())};
    }
    co_return found.rows() > 0;
  }

  Task<> copy(const Tally& contents) {
    begin("Copying", contents.rows());
    CopySink sink{target_, mark_, contents.first_turn(), done_};
    co_await source_.read(sink);
    co_await sink.flush();
  }

  // The source is read again too, since nothing keeps a replica from starting on a shared store.
  Task<> check(const Tally& contents) {
    begin("Checking", contents.rows());
    RowCount of_source = 0;
    std::vector<Task<Tally>> readings;
    readings.push_back(source_.tally(of_source));
    readings.push_back(target_.tally(done_));
    const std::vector<Tally> found = co_await all(std::move(readings));
    co_await source_.require_idle(options_.replica_lease);
    co_await require_empty_inbox();
    if (const std::string kinds = found[0].differences(contents); !kinds.empty()) {
      throw Error{busy, fmt::format("the source changed while it was copied ({}); stop what uses it, and run "
                                    "this again",
                                    kinds)};
    }
    if (const std::string kinds = found[1].differences(contents); !kinds.empty())
      throw Error{failed, fmt::format("the copy differs from the source ({}); run this again", kinds)};
  }

  void begin(std::string_view step, std::optional<std::uint64_t> total = {}) {
    progress_ = {.step = step, .total = total};
    done_ = 0;
    options_.on_progress(progress_);
  }

  Task<> keep_reporting() {
    while (!co_await ended_.wait_for(1s)) {
      progress_.rows = done_;
      options_.on_progress(progress_);
    }
  }

  Options options_;
  Side source_, target_;
  const std::string mark_ = random_token(16);
  Progress progress_{"Opening the stores"};
  RowCount done_ = 0;
  Signal ended_;
};

}  // namespace

Task<Result> run(transfer::Port& source, transfer::Port& target, Options options) {
  Migration migration{source, target, std::move(options)};
  co_return co_await migration.run();
}

}  // namespace weir::migrate
