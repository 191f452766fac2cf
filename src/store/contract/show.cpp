#include "store/contract/show.hpp"

namespace weir::contract {
namespace {

std::string labelled(const char* label, const std::string& shown) {
  return shown == "[]" || shown == "none" ? "" : std::string{" "} + label + '=' + shown;
}

}  // namespace

std::string in_brackets(std::initializer_list<std::string> fields) {
  std::string text;
  for (const std::string& field : fields) text.append(text.empty() ? "" : " ").append(field);
  return '(' + text + ')';
}

std::string show(std::string_view bytes) {
  constexpr std::size_t longest = 60;
  constexpr std::string_view digits = "0123456789abcdef";
  if (bytes.size() > longest)
    return '<' + show(bytes.size()) + " bytes, hash " + show(std::hash<std::string_view>{}(bytes)) + '>';
  std::string text = "\"";
  for (const unsigned char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      text += static_cast<char>(byte);
    } else {
      text += {'\\', digits[byte / 16], digits[byte % 16]};
    }
  }
  return text + '"';
}

std::string show(Time time) { return show(as_number(time)); }
std::string show(const User& user) { return user.tenant + '/' + user.name; }
std::string show(const Cursor& cursor) { return show(cursor.epoch) + '-' + show(cursor.seq); }
std::string show(const Epoch& epoch) { return show_all(epoch.id, epoch.start); }
std::string show(const Blob& blob) { return show_all(blob.id, blob.size); }
std::string show(const IndexEntry& entry) { return show_all(entry.time, entry.job); }
std::string show(const IndexKey& key) { return show_all(key.index_name, key.entry); }
std::string show(const IndexCondition& condition) { return show_all(condition.index_name, condition.empty); }
std::string show(const QueuePlace& place) { return show_all(place.lane, place.groups, place.entry); }
std::string show(const Lane& lane) { return show_all(lane.name, lane.urgency); }
std::string show(const Ceiling& ceiling) { return show_all(ceiling.most, ceiling.partition); }

std::string show(const Scan& scan) {
  return show_all(scan.index_name, scan.partition, scan.newest_first, scan.after, scan.until, scan.limit);
}

std::string show(const Bounds& bounds) {
  const auto end = [](std::int64_t value) { return std::abs(value) == largest_number ? "" : show(value); };
  return end(bounds.least) + ".." + end(bounds.most);
}

std::string show(const Adjustment& adjustment) {
  return show_all(adjustment.number, adjustment.required, adjustment.forced, adjustment.added,
                  adjustment.longest_rise);
}

std::string show(const StoredProgress& progress) {
  return show_all(progress.job, progress.version, progress.encoded);
}

std::string show(const Entry& entry) { return show_all(entry.count, entry.lines, entry.final); }

std::string show(const JobState& state) {
  return show_all(state.text, static_cast<int>(state.stage), state.lease);
}

std::string show(const CounterChange& change) {
  return show_all(change.name, change.delta, change.ceiling, change.in_totals);
}

std::string show(const Document& document) {
  return show_all(document.key, document.value, document.expires);
}

std::string show(const JobWrite& write) {
  return '{' + show(write.user) + ' ' + write.id + labelled("description", show(write.description)) +
         labelled("lease", show(write.lease)) + labelled("numbers", show(write.numbers)) +
         labelled("state", show(write.state)) + labelled("progress", show(write.progress)) +
         labelled("entries", show(write.entries)) + labelled("blobs", show(write.blobs)) +
         labelled("attachments", show(write.attachments)) + labelled("bookmark", show(write.bookmark)) + '}';
}

std::string show(const Commit& commit) {
  return "\n    {partition=" + show(commit.partition) + labelled("jobs", show(commit.jobs)) +
         labelled("index_conditions", show(commit.index_conditions)) +
         labelled("counters", show(commit.counters)) + labelled("unindexed", show(commit.unindexed)) +
         labelled("indexed", show(commit.indexed)) + labelled("enqueued", show(commit.enqueued)) +
         labelled("dequeued", show(commit.dequeued)) + labelled("served", show(commit.served_groups)) +
         labelled("freed", show(commit.freed_groups)) + (commit.essential ? " essential" : "") +
         (commit.cautious ? " cautious" : "") + '}';
}

}  // namespace weir::contract
