#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tools/plan/measurement.hpp"

// What the operator gave, still as text, so that flags and files are checked by the same code.
namespace weir::plan {

struct Parameter {
  std::string_view name, value, help;
};

// Each is a flag, and with underscores a key of a scenario file.
inline constexpr auto parameters = std::to_array<Parameter>({
    {"peak", "RATE", "Requests a second at the usual peak"},
    {"surge", "FACTOR", "The multiple of the peak to carry (default 1)"},
    {"capacity", "RATE", "Requests a second that one replica serves at --measured-at"},
    {"measured-at", "PERCENT", "The CPU share at which capacity was measured (default 70%)"},
    {"failures", "COUNT", "Replicas that may be lost in the surge (default 1)"},
    {"headroom", "PERCENT", "Spare capacity, in place of --failures"},
    {"service-time", "TIME", "Mean time to serve a request that does not queue"},
    {"p99", "TIME", "The p99 at --measured-at, in place of --service-time"},
    {"fixed-delay", "TIME", "The part of the p99 that does not grow with the load (default none)"},
    {"amortised", "PERCENT", "The share of the CPU that is spent once for many requests (default none)"},
    {"stream-time", "TIME", "How long a request's stream stays open"},
    {"job-time", "TIME", "How long a request's job runs"},
    {"store", "postgres|redis", "Work out what this store needs, with each request as one job"},
    {"events", "COUNT", "Lines that a job logs (default 20)"},
    {"event-bytes", "COUNT", "The size of a line (default 200)"},
    {"batch", "COUNT", "Lines in one report (default 5)"},
    {"retention", "TIME", "How long an ended job is kept (default 3d)"},
    {"store-connections", "COUNT", "Each replica's store.connections on PostgreSQL (default 6)"},
    {"burst", "[Nx:]TIME", "Simulate a burst: 45s at the surge, or 5x:30s at five times the peak"},
    {"cold-start", "TIME", "From starting a replica until it serves (default 60s)"},
    {"scaling-delay", "TIME", "From the scaling signal until replicas are started (default 15s)"},
    {"drain", "TIME", "How long a replica takes to leave (default 30s)"},
    {"timeout", "TIME", "When a request counts as failed (default 5s, or twice --target-p99)"},
    {"degraded-cost", "PERCENT", "The work of a degraded answer beside a full one (default 50%)"},
    {"queue", "own|shared", "Whether simulated replicas have a queue each or share one (default own)"},
    {"budget", "COUNT", "Recommend a fleet of at most so many replicas, standbys included"},
    {"target-p99", "TIME", "The p99 that a fleet must hold (default 250ms, or the p99 at 90% if higher)"},
    {"seed", "NUMBER", "The simulation's seed (default 1)"},
});

struct Given {
  std::string text;
  std::string origin;  // For errors: "--peak", or "peak (plan.toml:3)".
};

struct GivenSize {
  Given name, capacity, price;
};

struct Inputs {
  std::map<std::string, Given, std::less<>> values;
  std::vector<GivenSize> sizes;
  std::vector<MeasuredStep> steps;

  // Takes what `later` has, and drops what that replaces: its `headroom` replaces our `failures`.
  void override_with(const Inputs& later);
};

// These throw a Problem that names the place.
Inputs inputs_from_toml(std::string_view text, const std::string& file);
Inputs inputs_from_measurement(std::string_view text, const std::string& file);
GivenSize size_from_flag(std::string_view text);  // NAME:CAPACITY:PRICE

}  // namespace weir::plan
