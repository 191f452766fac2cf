#include "store/postgres/registers.hpp"

#include "store/postgres/packing.hpp"

namespace weir::postgres {
namespace {

std::string register_key(char kind, std::size_t partition, std::string_view name) {
  return std::string{kind, static_cast<char>(partition)}.append(name);
}

void pack_counts(std::string& out, const std::map<std::string, std::int64_t>& counts) {
  for (const auto& [name, count] : counts) {
    if (count != 0) pack(out, name, count);
  }
}

std::map<std::string, std::int64_t> unpack_counts(Unpacker& packed) {
  std::map<std::string, std::int64_t> counts;
  while (!packed.done()) {
    std::string name = packed.text();
    counts.emplace_hint(counts.end(), std::move(name), packed.number());
  }
  return counts;
}

}  // namespace

// list_queue() in sql/reads.sql makes these too.
std::string counter_key(std::size_t partition, std::string_view name) {
  return register_key('c', partition, name);
}

std::string Log::key(const User& user) { return register_key('l', partition_of(user), user.key()); }

Log Log::decode(std::string_view data) {
  Unpacker packed{data};
  Log log{{packed.count(), packed.count()}, packed.number()};
  while (!packed.done()) log.bounds.epochs.push_back({packed.count(), packed.count()});
  return log;
}

std::string Log::encode() const {
  std::string data;
  if (bounds != LogBounds{}) pack(data, bounds.head, bounds.floor, term);
  for (const Epoch& epoch : bounds.epochs) pack(data, epoch.id, epoch.start);
  return data;
}

std::string Totals::key(std::size_t partition) { return register_key('t', partition, ""); }

Totals Totals::decode(std::string_view data) {
  Unpacker packed{data};
  return {unpack_counts(packed)};
}

std::string Totals::encode() const {
  std::string data;
  pack_counts(data, counts);
  return data;
}

std::string Group::key(std::size_t partition, std::string_view name) {
  return register_key('g', partition, name);
}

Group Group::decode(std::string_view data) {
  Unpacker packed{data};
  return {packed.number(), unpack_counts(packed)};
}

std::string Group::encode() const {
  std::string data;
  if (!jobs.empty()) pack(data, turn);
  pack_counts(data, jobs);
  return data;
}

void Registers::look_up(Pipeline& pipeline) {
  Columns<Bytes> keys;
  std::vector<Register*> wanted;
  for (auto& [key, each] : registers_) {
    keys.add(key);
    wanted.push_back(&each);
  }
  if (keys.empty()) return;
  pipeline.add(Statement::call("find_registers", keys), [wanted = std::move(wanted)](const Rows& rows) {
    for (const Row row : rows.all()) {
      const Value found{row.number(2), row.text(3)};
      *wanted.at(row.ordinal()) = {row.place(1), found, found};
    }
  });
}

void Registers::store(Pipeline& pipeline) const {
  Columns<Place, Bytes, Int, Bytes> changed;
  for (const auto& [key, each] : registers_) {
    if (each.value != each.found)
      changed.add(each.place, each.place ? Bytes{} : key, each.value.number, each.value.data);
  }
  pipeline.call_with("put_registers", changed);
}

}  // namespace weir::postgres
