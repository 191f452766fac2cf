#include "store/redis/batcher.hpp"

#include <bitset>

namespace weir::redis {
namespace {

// Redis can run one batch while the next is on its way.
constexpr std::size_t batches_in_flight = 2;
// A batch ends at these, so that it keeps Redis from others for only a few milliseconds.
constexpr std::size_t commits_per_batch = 128, bytes_per_batch = 1 << 20;
// A commit costs less in a large batch, so one that is still filling waits for up to this long.
constexpr Duration longest_gathering = 1ms;

}  // namespace

Task<Batcher::Answer> Batcher::commit(const Commit& commit, const ScriptCall& call) {
  const Access access = commit.essential ? Access::essential : Access::write;
  Waiter waiter{{call, {backlog_, access, call.arguments.bytes()}}, commit};
  if (commit.cautious) co_await router_.confirm_replicas(commit.partition);
  Line& line = lines_.at(dialer_.url.mode == Mode::cluster ? commit.partition : 0);
  line.waiters.push_back(&waiter);
  start_sender(line);
  co_await waiter.done.wait();
  co_return waiter.take_answer();
}

void Batcher::start_sender(Line& line) {
  if (!line.waiters.empty() && !line.gathering && line.senders < batches_in_flight)
    dialer_.tasks.start(send_batches(line));
}

Task<> Batcher::send_batches(Line& line) {
  ++line.senders;
  while (!line.waiters.empty() && !line.gathering) {
    line.gathering = true;
    co_await while_filling(line.waiters, commits_per_batch, longest_gathering);
    line.gathering = false;
    // Redis reads from a script's text whether it may run when memory is full, so the two kinds go apart.
    std::vector<Waiter*> ordinary, essential;
    for (Waiter* each : take_batch(line)) (each->commit.essential ? essential : ordinary).push_back(each);
    start_sender(line);
    TaskGroup sends;
    if (!ordinary.empty()) sends.start(send_until_answered(std::move(ordinary)));
    if (!essential.empty()) sends.start(send_until_answered(std::move(essential)));
    co_await sends.join();
  }
  --line.senders;
}

// The oldest commit of each partition goes first, so that a flood in one does not hold up the others.
std::vector<Batcher::Waiter*> Batcher::take_batch(Line& line) {
  std::vector<Waiter*> batch;
  std::size_t bytes = 0;
  std::bitset<partition_count> served;
  for (const bool one_each : {true, false}) {
    for (Waiter*& waiter : line.waiters) {
      if (batch.size() == commits_per_batch || bytes >= bytes_per_batch) break;
      if (waiter == nullptr || (one_each && served[waiter->commit.partition])) continue;
      served.set(waiter->commit.partition);
      bytes += waiter->call.arguments.bytes();
      batch.push_back(std::exchange(waiter, nullptr));
    }
  }
  std::erase(line.waiters, nullptr);
  return batch;
}

// The next batch need not wait for the replicas to confirm this one.
Task<> Batcher::send_until_answered(std::vector<Waiter*> batch) {
  const auto answered = std::make_shared<Signal>();
  dialer_.tasks.start(send(std::move(batch), answered));
  co_await answered->wait();
}

Task<> Batcher::send(std::vector<Waiter*> batch, std::shared_ptr<Signal> answered) {
  Request request = request_for(batch);
  request.on_answer = [&] { answered->notify(); };
  co_await answer_calls(router_, std::move(request), std::move(batch));
  answered->notify();
}

Request Batcher::request_for(std::span<Waiter* const> batch) const {
  const Commit& first = batch.front()->commit;
  const Script& script = scripts().commit(first.essential);
  std::vector<const ScriptCall*> calls;
  calls.reserve(batch.size() + 1);
  for (const Waiter* waiter : batch) calls.push_back(&waiter->call);
  // While a slot is moving, a script would fail midway at a key that an earlier commit had emptied. With a
  // key that never exists, it does not start.
  const ScriptCall fence{.keys = Command{keys_[first.partition].never()}};
  if (dialer_.url.mode == Mode::cluster) calls.push_back(&fence);

  Request request{first.partition, script.with_calls(calls), script.access, &script};
  // Heartbeats too: a worker counts on the lease that one renews.
  request.durable = true;
  return request;
}

}  // namespace weir::redis
