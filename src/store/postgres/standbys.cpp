#include "store/postgres/standbys.hpp"

#include <fmt/format.h>

namespace weir::postgres {
namespace {

constexpr Duration survey_interval = 250ms, first_pause = 200us, longest_pause = 20ms;
constexpr int clock_column = 2;

}  // namespace

Task<> Standbys::start(Background& background) {
  last_ = co_await survey();
  Round first;
  co_await play(first);
  if (obstacle_ && obstacle_->kind == Failure::Kind::lasting) throw Failure{*obstacle_};
  background.start(keep_watching());
}

void Standbys::stop() {
  is_stopped_ = true;
  obstacle_ = Failure{"the store is closed"};
  wake_.notify();
}

void Standbys::require_no_obstacle() const {
  if (obstacle_) throw Failure{*obstacle_};
}

unsigned Standbys::required(const Survey& survey) const {
  return options_.wait_replicas.value_or(survey.is_synchronous ? 0 : survey.expected);
}

Task<> Standbys::confirm(std::optional<std::int64_t> term) {
  require_no_obstacle();
  const std::int64_t wanted = term.value_or(last_.term);
  // Another primary may have standbys that are not known yet.
  if (required(last_) == 0 && wanted == last_.term) co_return;
  if (!next_round_) next_round_ = std::make_shared<Round>();
  const auto round = next_round_;
  wake_.notify();
  co_await round->ended.wait();
  if (round->failure) throw Failure{*round->failure};
  if (round->term != wanted) throw Failure{"it was restarted or replaced before this write was confirmed"};
}

Task<Rows> Standbys::ask_primary() {
  const BootTime asked = boot_now();
  Rows rows = co_await pool_.run(Statement::call("survey_standbys"));
  clock_.correct(asked, rows.front().time(clock_column), boot_now());
  co_return rows;
}

Task<Time> Standbys::read_clock() { co_return (co_await ask_primary()).front().time(clock_column); }

Task<Survey> Standbys::survey() {
  const Rows rows = co_await ask_primary();
  const Row primary = rows.front();
  Survey survey{primary.number(0), primary.number(1), primary.flag(3),
                static_cast<unsigned>(primary.number(4)), static_cast<unsigned>(primary.number(5))};
  for (const Row standby : rows.from(1)) {
    if (standby.is_null(0)) {
      ++survey.hidden;
    } else {
      survey.standbys.push_back(standby.number(0));
    }
  }
  co_return survey;
}

Task<> Standbys::keep_watching() {
  while (!is_stopped_ || next_round_) {
    if (!next_round_) co_await wake_.wait_for(survey_interval);
    const auto round = next_round_ ? std::exchange(next_round_, nullptr) : std::make_shared<Round>();
    try {
      co_await play(*round);
      round->failure = obstacle_;
    } catch (const Failure& failure) {
      round->failure = failure;
    }
    round->ended.notify_all();
  }
}

Task<> Standbys::play(Round& round) {
  Survey now = co_await survey();
  const std::int64_t target = now.flushed;
  round.term = now.term;
  const Instant deadline = steady_now() + options_.wait_timeout;
  for (Duration pause = first_pause;
       now.reached(target) < required(now) && now.standbys.size() >= required(now) &&
       now.term == round.term && steady_now() < deadline;
       pause = std::min(pause * 3 / 2, longest_pause)) {
    co_await sleep_for(pause);
    now = co_await survey();
  }
  if (now.term != round.term) throw Failure{"it was restarted or replaced before this write was confirmed"};

  // A new standby is always a little behind a busy primary, so it is held to the last survey's position.
  const bool is_complete = now.reached(target) >= required(now);
  const unsigned reached = now.reached(is_complete && now.term == last_.term ? last_.flushed : target);
  if (is_complete || now.term != last_.term) complete_at_ = steady_now();
  const auto short_for = std::chrono::duration_cast<Duration>(steady_now() - complete_at_);
  // With a setting, or PostgreSQL's own rule, to go by, a lost standby is forgotten.
  const bool is_own_rule = !options_.wait_replicas && !now.is_synchronous;
  const unsigned expected =
      is_own_rule ? standbys_to_expect(now.expected, reached, short_for) : std::min(now.expected, reached);
  if (expected != now.expected) {
    now.expected = expected;
    last_ = now;
    if (options_.log && is_own_rule)
      options_.log(fmt::format("now needs {} of its standbys to confirm each write", expected));
    co_await pool_.run(Statement::call("expect_standbys", now.term, expected));
    co_return co_await play(round);
  }

  last_ = now;
  auto obstacle = obstacle_in(now, now.reached(target));
  if (options_.log && obstacle.has_value() != obstacle_.has_value() && !is_stopped_)
    options_.log(obstacle ? obstacle->detail : "its standbys are in step again");
  if (!is_stopped_) obstacle_ = std::move(obstacle);
}

std::optional<Failure> Standbys::obstacle_in(const Survey& survey, unsigned reached) const {
  if (survey.is_synchronous && survey.senders == 0)
    return Failure{
        "no standby is connected, and its synchronous_standby_names makes every write wait for one"};
  const bool must_see = options_.wait_replicas ? reached < *options_.wait_replicas : !survey.is_synchronous;
  if (survey.hidden > 0 && must_see) {
    return Failure{
        "it has a standby whose position Weir's role may not see, so a failover could lose acknowledged "
        "writes; grant the role pg_read_all_stats, or make the standby synchronous, or set "
        "store.wait_replicas = 0 to accept that",
        Failure::Kind::lasting};
  }
  if (reached >= required(survey)) return std::nullopt;
  return Failure{
      fmt::format("it has lost a standby ({0} of {1} in step), so a failover could lose this write; bring "
                  "the standby back, or set store.wait_replicas = {0} to go on without it",
                  reached, required(survey))};
}

}  // namespace weir::postgres
