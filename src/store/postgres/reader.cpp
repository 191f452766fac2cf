#include "store/postgres/reader.hpp"

#include <algorithm>

#include "store/postgres/job_rows.hpp"

namespace weir::postgres {
namespace {

// A pipeline ends at either of these, so that its answer is neither slow nor large.
constexpr std::size_t requests_per_pipeline = 256, statements_per_pipeline = 32;

}  // namespace

Task<Rows> Reader::run(Statement statement) {
  Waiter waiter{std::move(statement)};
  co_await await_answer(waiter);
  co_return std::move(waiter.rows);
}

Task<std::optional<JobRecord>> Reader::load(JobId id) {
  Waiter waiter{std::move(id)};
  co_await await_answer(waiter);
  co_return waiter.row ? std::optional{record_of(*waiter.row)} : std::nullopt;
}

Task<std::int64_t> Reader::adjust(NumberChange change) {
  Waiter waiter{std::move(change)};
  co_await await_answer(waiter);
  co_return waiter.row->number(0);
}

Task<> Reader::await_answer(Waiter& waiter) {
  line_.push_back(&waiter);
  if (!gathering_ && senders_ < max_senders_) tasks_.start(send_pipelines());
  co_await waiter.done.wait();
  try {
    if (waiter.error) std::rethrow_exception(waiter.error);
    waiter.rows.check();
  } catch (const Failure& failure) {
    pool_.note(failure);
    throw;
  }
}

Task<> Reader::send_pipelines() {
  ++senders_;
  gathering_ = true;
  co_await EndOfTurn{};
  gathering_ = false;
  while (!line_.empty()) {
    std::vector<Waiter*> taken;
    for (std::size_t statements = 0;
         !line_.empty() && taken.size() < requests_per_pipeline && statements < statements_per_pipeline;
         line_.pop_front()) {
      Waiter& waiter = *line_.front();
      if (steady_now() - waiter.since > options_.timeout) {
        waiter.error = std::make_exception_ptr(store_problem("store_busy", "PostgreSQL is too far behind"));
        waiter.done.notify();
        continue;
      }
      const auto* statement = std::get_if<Statement>(&waiter.request);
      const auto* before = taken.empty() ? nullptr : std::get_if<Statement>(&taken.back()->request);
      if (statement != nullptr && (before == nullptr || *before != *statement)) ++statements;
      taken.push_back(&waiter);
    }
    if (taken.empty()) break;
    try {
      co_await send(taken);
    } catch (...) {
      for (Waiter* waiter : taken) waiter->error = std::current_exception();
    }
    for (Waiter* waiter : taken) waiter->done.notify();
    // Those who were answered may ask again at once.
    co_await EndOfTurn{};
  }
  --senders_;
}

Task<> Reader::send(std::vector<Waiter*> waiters) {
  std::vector<Waiter*> reads, writes, loads;
  std::multimap<std::string_view, Waiter*> adjustments;
  Columns<Bytes> ids;
  for (Waiter* waiter : waiters) {
    if (const auto* statement = std::get_if<Statement>(&waiter->request)) {
      (statement->is_apart ? writes : reads).push_back(waiter);
    } else if (const auto* change = std::get_if<NumberChange>(&waiter->request)) {
      adjustments.emplace(change->name, waiter);
    } else {
      ids.add(std::get<JobId>(waiter->request));
      loads.push_back(waiter);
    }
  }
  Columns<Bytes, Int, Int, Int, Int, Int, Int> changes;
  for (const auto& [name, waiter] : adjustments) {
    const auto& [same_name, by, expires] = std::get<NumberChange>(waiter->request);
    changes.add(name, by.required.least, by.required.most, by.forced.least, by.forced.most, by.added,
                expires);
  }

  Statements statements;
  if (!loads.empty()) statements.push_back(Statement::call("load_jobs", ids));
  reads.insert(reads.end(), writes.begin(), writes.end());
  std::vector<std::size_t> places;  // Of each one's statement. Reads that are alike share one.
  for (Waiter* waiter : reads) {
    auto& statement = std::get<Statement>(waiter->request);
    const auto alike = statement.is_apart ? statements.end() : std::ranges::find(statements, statement);
    places.push_back(static_cast<std::size_t>(alike - statements.begin()));
    if (alike == statements.end()) statements.push_back(std::move(statement));
  }
  if (!changes.empty()) statements.emplace_back(Statement::call("adjust_numbers", changes)).is_apart = true;

  const std::vector<Rows> results = co_await pool_.exchange(statements);
  if (!loads.empty()) {
    for (Waiter* waiter : loads) waiter->rows = results.front();
    for (const Row row : results.front().all()) loads.at(row.ordinal())->row = row;
  }
  for (std::size_t index = 0; index < reads.size(); ++index) reads[index]->rows = results.at(places[index]);
  for (int index = 0; const auto& [name, waiter] : adjustments) {
    waiter->rows = results.back();
    waiter->row = results.back().at(index++);
  }
}

}  // namespace weir::postgres
