#include "tools/migrate/side.hpp"

#include <fmt/format.h>

#include "platform/base/problem.hpp"
#include "platform/base/units.hpp"
#include "protocol/status/heartbeat.hpp"
#include "tools/migrate/migrate.hpp"

namespace weir::migrate {
namespace {

class TallySink final : public transfer::RowSink {
 public:
  explicit TallySink(RowCount& done) : done_{done} {}

  Task<> add(transfer::Row row) override {
    const auto* document = std::get_if<transfer::DocumentRow>(&row);
    if (document != nullptr && document->collection == transfer::mark_collection) co_return;
    tally.add(row);
    ++done_;
  }

  Tally tally;

 private:
  RowCount& done_;
};

}  // namespace

Task<> Side::require_idle(Duration lease) {
  const auto [now, members] = co_await call(port_.presence(roster_presence_set));
  for (const Document& member : members) {
    const Heartbeat heartbeat = read_heartbeat(member.value);
    if (heartbeat.beat_at <= now - lease) continue;
    throw Error{
        Error::Kind::busy,
        fmt::format("the {} is in use by the replica {}; stop every replica first. One that was killed "
                    "counts for {} more",
                    name_, heartbeat.name,
                    units::format_duration(
                        std::chrono::ceil<std::chrono::seconds>(heartbeat.beat_at + lease - now)))};
  }
}

Task<Tally> Side::tally(RowCount& done) {
  TallySink sink{done};
  co_await read(sink);
  co_return sink.tally;
}

void Side::rethrow_named() const {
  const auto named = [this](const std::exception& error) {
    return fmt::format("the {}: {}", name_, error.what());
  };
  try {
    throw;
  } catch (const Error&) {
    throw;  // The other side's, which came up through a sink.
  } catch (const Problem& problem) {
    throw Error{Error::Kind::busy, named(problem)};
  } catch (const std::exception& error) {
    throw Error{Error::Kind::failed, named(error)};
  }
}

}  // namespace weir::migrate
