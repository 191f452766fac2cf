#include "batch.hpp"

#include <cstring>
#include <map>
#include <memory>
#include <numeric>

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace weir::simulator {
namespace {

// A run that spins is ended by the kernel.
constexpr rlim_t most_cpu_seconds = 120;

struct Unmap {
  void operator()(Verdict* verdict) const { munmap(verdict, sizeof(Verdict)); }
};
struct Child {
  std::uint64_t seed;
  std::unique_ptr<Verdict, Unmap> verdict;
};

std::pair<pid_t, Child> start_child(const Batch& batch, std::uint64_t seed) {
  void* shared = mmap(nullptr, sizeof(Verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error{errno, std::generic_category(), "mmap"};
  Child child{seed, std::unique_ptr<Verdict, Unmap>{new (shared) Verdict}};
  std::fflush(stdout);
  const pid_t id = fork();
  if (id < 0) throw std::system_error{errno, std::generic_category(), "fork"};
  if (id > 0) return {id, std::move(child)};

  const rlimit cpu{most_cpu_seconds, most_cpu_seconds};
  setrlimit(RLIMIT_CPU, &cpu);
  if (!batch.shows_log && std::freopen("/dev/null", "w", stderr) == nullptr) std::abort();
  run_seed(seed, batch.shows_timeline, *child.verdict);
}

std::string failure_of(const Verdict& verdict, int status) {
  if (verdict.failure.front() != '\0') return verdict.failure.data();
  return WIFSIGNALED(status) ? fmt::format("[no process crashes] {}", strsignal(WTERMSIG(status)))
                             : fmt::format("[no process crashes] exit status {}", WEXITSTATUS(status));
}

void print_sums(const Batch& batch, const Tally& sum, std::size_t failed) {
  for (std::size_t kind = 0; batch.shows_faults && kind < fault_kinds; ++kind)
    fmt::print("{:>10}  {}\n", sum.faults.at(kind), fault_names.names.at(kind));
  fmt::print(
      "{} of {} seeds failed. {} faults, {} jobs, {} events, {} requests and {} store calls in {:.1f} "
      "simulated hours.\n",
      failed, batch.seeds.size(), std::reduce(sum.faults.begin(), sum.faults.end()), sum.jobs, sum.events,
      sum.requests, sum.store_calls, to_seconds(sum.simulated) / 3600);
}

}  // namespace

bool run_batch(const Batch& batch) {
  std::map<pid_t, Child> children;
  Tally sum;
  std::size_t failed = 0;
  for (auto next = batch.seeds.begin(); next != batch.seeds.end() || !children.empty();) {
    if (next != batch.seeds.end() && children.size() < batch.processes) {
      children.insert(start_child(batch, *next++));
      continue;
    }
    int status = 0;
    const auto ended = children.extract(wait(&status));
    if (ended.empty()) continue;
    const auto& [seed, verdict] = ended.mapped();
    sum += verdict->tally;
    if (verdict->has_passed) continue;
    ++failed;
    fmt::print("seed {} failed: {}\n", seed, failure_of(*verdict, status));
  }
  print_sums(batch, sum, failed);
  return failed == 0;
}

}  // namespace weir::simulator
