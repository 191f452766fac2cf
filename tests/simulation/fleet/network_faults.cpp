#include "fleet/network_faults.hpp"

namespace weir::simulator {
namespace {

constexpr std::size_t narrow_window = 2048;

LinkConditions choose_link(Context& context, const net::ClientRequest& request) {
  Dice& dice = context.dice;
  const std::string line = request.method + ' ' + request.target;
  ++context.tally.requests;
  context.timeline.add_to_digest(line);
  context.timeline.add_to_digest(request.body);

  LinkConditions link{.request_delay = dice.between(100us, 2ms), .window_bytes = narrow_window};
  if (dice.chance(0.1)) link.piece_bytes = static_cast<std::size_t>(dice.between(50, 2000));
  if (context.strikes(Fault::connection_refused, 0.04, line)) {
    link.is_refused = true;
    return link;
  }
  if (context.strikes(Fault::connection_slow, 0.04, line))
    (dice.chance(0.5) ? link.request_delay : link.reply_delay) =
        dice.between(10ms, dice.one_of({300ms, 5000ms}));
  if (!request.body.empty() && context.strikes(Fault::request_broken, 0.04, line)) {
    link.breaks_in_request = true;
  } else if (context.phase == Phase::troubled &&
             dice.chance(0.06 * context.faults.intensity(Fault::reply_broken))) {
    // It counts only if the reply turns out to be so long.
    link.breaks_after = dice.chance(0.5) ? 0 : dice.between(1, 1500);
    link.on_break = [&context, line] { context.count(Fault::reply_broken, line); };
  }
  return link;
}

std::shared_ptr<SimulatedReply> choose_connection(Context& context, Fault fault) {
  const auto open = context.simulation.network()->open_connections();
  if (open.empty()) return nullptr;
  context.count(fault, fmt::format("one of {}", open.size()));
  return context.dice.one_of(open);
}

// A stream that is blocked may hold its buffer, and one piece of a large event.
Task<> watch_backlogs(Context& context) {
  constexpr std::size_t piece = 64 * 1024;
  const auto ceiling = narrow_window + static_cast<std::size_t>(context.scenario.stream_buffer) + piece;
  while (context.phase != Phase::closing) {
    co_await sleep_for(500ms);
    for (const auto& connection : context.simulation.network()->open_connections()) {
      // An MCP result is sent whole, and counts against another ceiling.
      if (connection->unread.find("structuredContent") != std::string::npos) continue;
      require(connection->unread.size() <= ceiling, property::memory,
              "{} bytes wait on one connection, and {} may", connection->unread.size(), ceiling);
    }
  }
}

}  // namespace

void disturb_network(Context& context) {
  context.simulation.network()->choose_conditions = std::bind_front(choose_link, std::ref(context));
  context.repeat(Fault::connection_cut, 500ms, [&context] {
    if (const auto connection = choose_connection(context, Fault::connection_cut)) connection->cut();
  });
  context.repeat(Fault::connection_stall, 1s, [&context] {
    const auto connection = choose_connection(context, Fault::connection_stall);
    if (!connection) return;
    connection->set_stalled(true);
    context.after(context.dice.between(50ms, 6s), [connection] { connection->set_stalled(false); });
  });
  context.tasks.start(watch_backlogs(context));
}

}  // namespace weir::simulator
