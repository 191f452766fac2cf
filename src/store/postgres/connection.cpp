#include "store/postgres/connection.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <libpq-fe.h>
#include <unistd.h>

#include "platform/runtime/concurrency.hpp"
#include "platform/runtime/system_loop.hpp"

namespace weir::postgres {
namespace {

Task<PGconn*> connect_blocking(const ConnectionParameters& parameters) {
  std::vector<const char*> keywords, values;
  for (const auto& [keyword, value] : parameters) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  std::unique_ptr<PGconn, decltype(&PQfinish)> session{PQconnectdbParams(keywords.data(), values.data(), 0),
                                                       PQfinish};
  if (PQstatus(session.get()) != CONNECTION_OK) throw Failure::of_connecting(PQerrorMessage(session.get()));
  co_return session.release();
}

void keep_warning(void* warning, const PGresult* notice) {
  const char* severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
  const char* message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
  if (severity != nullptr && message != nullptr && std::string_view{severity} == "WARNING")
    *static_cast<std::string*>(warning) = message;
}

}  // namespace

Task<std::unique_ptr<Connection>> Connection::open(Loop& thread, const ConnectionParameters& parameters,
                                                   std::string schema) {
  PGconn* session = co_await run_on(thread, connect_blocking(parameters));
  std::unique_ptr<Connection> connection{new Connection{session, std::move(schema)}};
  connection->want({.read = true});
  connection->require(true);
  co_return connection;
}

Connection::Connection(pg_conn* session, std::string schema)
    : session_{session},
      poller_{SystemLoop::current().poller()},
      descriptor_{fcntl(PQsocket(session), F_DUPFD_CLOEXEC, 0)},
      schema_{std::move(schema)} {
  PQsetnonblocking(session_, 1);
  PQsetNoticeReceiver(session_, keep_warning, &warning_);
}

Connection::~Connection() { close(Failure{"the store is closed"}); }

void Connection::close(Failure why) {
  if (!is_open()) return;
  poller_.change(descriptor_, *this, std::exchange(wants_, {}), {});
  ::close(descriptor_);
  PQfinish(std::exchange(session_, nullptr));
  closed_by_ = std::move(why);
  ready_.notify();
}

bool Connection::is_in_transaction() const { return PQtransactionStatus(session_) != PQTRANS_IDLE; }

int Connection::announced_process() const { return PQbackendPID(session_); }

void Connection::want(net::Poller::Wants wants) {
  if (!poller_.change(descriptor_, *this, wants_, wants))
    return close(Failure{"Weir has no descriptor left for a connection"});
  wants_ = wants;
}

// It also reads while nothing is asked, and so notices at once that the server has gone.
void Connection::on_ready(net::Poller::Wants ready) {
  if (ready.read && PQconsumeInput(session_) == 0) return close(Failure{PQerrorMessage(session_)});
  ready_.notify();
}

void Connection::require(bool has_worked) {
  if (is_open() && !has_worked) close(Failure{PQerrorMessage(session_)});
  if (closed_by_) throw Failure{*closed_by_};
}

void Connection::send(const Statement& statement) {
  constexpr int binary = 1;
  const auto [values, lengths] = statement.parameters();
  const std::vector formats(values.size(), binary);
  require(PQsendQueryParams(session_, statement.sql(schema_).c_str(), static_cast<int>(values.size()),
                            nullptr, values.data(), lengths.data(), formats.data(), binary) == 1);
}

Task<> Connection::await_result(Duration timeout) {
  for (require(true); PQisBusy(session_) != 0; require(true)) {
    const int unsent = PQflush(session_);
    require(unsent >= 0);
    // Flushing reads too.
    if (PQisBusy(session_) == 0) break;
    want({.read = true, .write = unsent > 0});
    // If it was this process that stood still, the answer is already there.
    if (!co_await ready_.wait_for(timeout) && !co_await ready_.wait_for(10ms))
      close(Failure{fmt::format("it has not answered for {} ms", to_ms(timeout)), Failure::Kind::silent});
  }
}

Task<std::vector<Rows>> Connection::exchange(std::span<const Statement> statements, Duration timeout) {
  warning_.clear();
  require(PQenterPipelineMode(session_) == 1);
  // Whatever the server's default, a statement must see what was committed while it waited for a lock.
  static const Statement isolation = Statement::plain("SET transaction_isolation = 'read committed'");
  struct Transaction {
    std::size_t begun = 0, statements = 0;  // Whether that came first, and how many followed.
  };
  std::vector<Transaction> transactions;
  const bool goes_on = is_in_transaction();
  for (auto each = statements.begin(); each != statements.end(); ++each) {
    if (each == statements.begin() || each->is_apart || each[-1].is_apart) {
      if (!transactions.empty()) require(PQpipelineSync(session_) == 1);
      transactions.push_back({goes_on ? 0U : 1U});
      if (!goes_on) send(isolation);
    }
    send(*each);
    ++transactions.back().statements;
  }
  require(PQpipelineSync(session_) == 1);

  std::vector<Rows> results;
  results.reserve(statements.size());
  for (const auto [begun, size] : transactions) {
    std::vector<Rows> answers;
    for (;;) {
      if (PQisBusy(session_) != 0) co_await await_result(timeout);
      PGresult* result = PQgetResult(session_);
      Rows rows{result};
      require(PQstatus(session_) == CONNECTION_OK);
      if (result != nullptr && PQresultStatus(result) == PGRES_PIPELINE_SYNC) break;
      if (result != nullptr) answers.push_back(std::move(rows));
    }
    require(answers.size() >= begun + size);
    // It failed outside its statements, so their answers do not hold.
    if (answers.size() > begun + size) std::ranges::fill(answers, Rows{answers.back()});
    // PostgreSQL skips what follows a failure, and gives no cause there.
    if (const auto failed = std::ranges::find_if(answers, &Rows::has_failed); failed != answers.end())
      std::fill(failed + 1, answers.end(), *failed);
    answers.erase(answers.begin(), answers.end() - static_cast<std::ptrdiff_t>(size));
    std::ranges::move(answers, std::back_inserter(results));
  }
  want({.read = true});
  require(true);
  co_return results;
}

Task<std::vector<Rows>> Connection::run(std::span<const Statement> statements, Duration timeout) {
  auto results = co_await exchange(statements, timeout);
  for (const Rows& rows : results) rows.check();
  co_return results;
}

Task<> Connection::roll_back(Duration timeout) {
  const Statement statement = Statement::plain("ROLLBACK");
  if (is_open() && is_in_transaction()) co_await exchange({&statement, 1}, timeout);
}

Task<> Connection::run_script(const std::string& sql, Duration timeout) {
  require(PQexitPipelineMode(session_) == 1 && PQsendQuery(session_, sql.c_str()) == 1);
  for (Rows last;;) {
    co_await await_result(timeout);
    PGresult* result = PQgetResult(session_);
    if (result == nullptr) {
      want({.read = true});
      co_return last.check();
    }
    last = Rows{result};
  }
}

Task<std::vector<std::string>> Connection::notifications(Instant deadline) {
  std::vector<std::string> payloads;
  do {
    require(true);
    while (PGnotify* notification = PQnotifies(session_)) {
      payloads.emplace_back(notification->extra);
      PQfreemem(notification);
    }
  } while (payloads.empty() && co_await ready_.wait_until(deadline));
  co_return payloads;
}

}  // namespace weir::postgres
