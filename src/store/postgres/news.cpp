#include "store/postgres/news.hpp"

#include <boost/crc.hpp>

#include "store/logs.hpp"
#include "store/postgres/packing.hpp"

namespace weir::postgres {
namespace {

constexpr std::size_t max_carried_bytes = 66 * 1024;

enum HintKind : std::uint8_t { change_hint, broadcast_hint, work_hint };

void pack_progress(std::string& out, const std::optional<StoredProgress>& progress) {
  pack(out, progress.has_value());
  if (progress) pack(out, progress->version, progress->encoded);
}

std::optional<StoredProgress> unpack_progress(Unpacker& packed, const JobId& job) {
  if (packed.count() == 0) return std::nullopt;
  return StoredProgress{job, packed.count(), packed.text()};
}

std::string pack_change(const Change& change) {
  std::string out;
  pack(out, +change_hint, change.user.tenant, change.user.name, change.job, change.before.epoch,
       change.before.seq, change.head.epoch, change.head.seq);
  pack_progress(out, change.progress);
  pack(out, change.entries.size());
  for (const Entry& entry : change.entries) {
    pack(out, entry.count, entry.lines, entry.final, entry.first.seq);
    pack_progress(out, entry.last_progress);
  }
  return out;
}

Change unpack_change(Unpacker& packed) {
  Change change{{packed.text(), packed.text()},
                packed.text(),
                {packed.count(), packed.count()},
                {packed.count(), packed.count()}};
  change.progress = unpack_progress(packed, change.job);
  for (std::size_t left = packed.count(); left > 0 && !packed.done(); --left) {
    change.entries.push_back({change.job,
                              static_cast<std::uint32_t>(packed.count()),
                              packed.text(),
                              packed.count() != 0,
                              {change.head.epoch, packed.count()},
                              unpack_progress(packed, change.job)});
  }
  return change;
}

}  // namespace

std::size_t bucket_of(const User& user) {
  boost::crc_32_type crc;
  crc.process_bytes(user.tenant.data(), user.tenant.size());
  crc.process_bytes(user.name.data(), user.name.size());
  return 1 + crc.checksum() % (bucket_count - 1);
}

void News::add(Change change) {
  if (change.before == change.head && !change.progress) return;
  if (line_bytes(change.entries) > max_carried_bytes) change.entries.clear();
  changes.push_back(std::make_shared<const Change>(std::move(change)));
}

Columns<Int, Bytes> News::encode() const {
  Columns<Int, Bytes> hints;
  for (const auto& change : changes) hints.add(bucket_of(change->user), pack_change(*change));
  std::string for_all;
  for (const std::string& message : broadcasts) pack(for_all, +broadcast_hint, message);
  if (work_ready) pack(for_all, +work_hint);
  if (!for_all.empty()) hints.add(0, for_all);
  return hints;
}

News News::decode(std::string_view hints) {
  News news;
  for (Unpacker packed{hints}; !packed.done();) {
    const std::uint64_t kind = packed.count();
    if (kind == change_hint) news.changes.push_back(std::make_shared<const Change>(unpack_change(packed)));
    if (kind == broadcast_hint) news.broadcasts.push_back(packed.text());
    news.work_ready |= kind == work_hint;
  }
  return news;
}

}  // namespace weir::postgres
