#include "store/layout/record.hpp"

#include "platform/base/json_edit.hpp"
#include "rules/failure_cause.hpp"
#include "rules/job_numbers.hpp"

namespace weir {
namespace {

// A payload may nest as deeply as any setting allows, and lies a few levels down.
constexpr std::size_t record_depth = json::default_depth + 8;
constexpr std::size_t usual_text_bytes = 383;

// Each type lists its fields once, for both directions. The names are part of the stored format.
void fields(auto& visit, std::type_identity<Blob>, auto& blob) {
  visit("id", blob.id);
  visit("size", blob.size);
}

void fields(auto& visit, std::type_identity<Payload>, auto& payload) {
  visit.raw("json", payload.text);
  visit("blob", payload.blob);
}

void fields(auto& visit, std::type_identity<Question>, auto& question) {
  visit("key", question.key);
  visit("asked", question.asked);
  visit("parks", question.parks);
  visit("answer", question.answer);
  visit("left_over", question.left_over);
  visit("expires", question.expires);
  visit("timed_out", question.timed_out);
}

void fields(auto& visit, std::type_identity<Backoff>, auto& backoff) {
  visit("first_us", backoff.first);
  visit("max_us", backoff.max);
  visit("factor", backoff.factor);
}

void fields(auto& visit, std::type_identity<Parent>, auto& parent) {
  visit("id", parent.id);
  visit("key", parent.key);
  visit("depth", parent.depth);
}

void fields(auto& visit, std::type_identity<IndexEntry>, auto& permit) {
  visit("time", permit.time);
  visit("holder", permit.job);
}

void fields(auto& visit, std::type_identity<Receipt>, auto& receipt) {
  visit("key", receipt.key);
  visit("fingerprint", receipt.fingerprint);
  visit("lease", receipt.lease);
  visit("deferred", receipt.deferred);
}

void fields(auto& visit, std::type_identity<WebhookDelivery>, auto& delivery) {
  visit("url", delivery.url);
  visit("tries", delivery.tries);
  visit("next", delivery.next_try);
  visit("failed", delivery.failed_at);
  visit("cause", delivery.cause);
  visit("question", delivery.question);
  visit("asked", delivery.asked_at);
}

void fields(auto& visit, std::type_identity<JobFile>, auto& file) {
  visit("name", file.name);
  visit("id", file.id);
  visit("size", file.size);
  visit("media_type", file.media_type);
  visit("sha256", file.sha256);
}

void description_fields(auto& visit, auto& job) {
  visit("id", job.id);
  visit("type", job.type);
  visit("tenant", job.user.tenant);
  visit("user", job.user.name);
  visit("session", job.session);
  visit("ref", job.ref);
  visit("traceparent", job.traceparent);
  visit("priority", job.priority);
  visit("attempts", job.rules.attempts);
  visit("lease_us", job.rules.lease);
  visit("timeout_us", job.rules.timeout);
  visit("silence_timeout_us", job.rules.silence_timeout);
  visit("pending_timeout_us", job.rules.pending_timeout);
  visit("progress_interval_us", job.rules.progress.interval);
  visit("progress_step", job.rules.progress.step);
  visit("progress_mode", job.rules.progress.mode);
  visit("hide_input", job.rules.hide_input);
  visit("hide_logs", job.rules.hide_logs);
  visit("paced", job.rules.paced_by_reader);
  visit("input", job.input);
  visit("input_files", job.input_files);
  visit("meta", job.meta);
  visit("receipt", job.receipt);
  visit("created", job.created_at);
  visit("backoff", job.rules.backoff);
  visit("parent", job.parent);
  visit("concurrency_key", job.concurrency_key);
  visit("unique_key", job.unique_key);
  visit("takes_turns", job.takes_turns);
  visit("in_backlog", job.in_backlog);
  visit("run_at", job.run_at);
  visit("tags", job.tags);
  visit("retry_of", job.retry_of);
}

void state_fields(auto& visit, auto& job) {
  visit("status", job.status);
  visit.unless("reason", job.pending_reason, PendingReason::queued);
  visit("attempt", job.attempt);
  visit("unspent", job.attempt_unspent);
  visit("worker", job.worker);
  visit("lease", job.lease);
  visit("previous_lease", job.previous_lease);
  visit.unless("previous_batch", job.previous_batch, 0UL);
  visit("questions", job.questions);
  visit("state", job.state);
  visit("files", job.files);
  visit("result", job.result);
  visit("error", job.error);
  visit("internal", job.error_is_internal);
  visit("detail", job.error_detail);
  visit("cause", job.cause);
  visit("dead", job.dead);
  visit("retried_as", job.retried_as);
  visit("erasing", job.erasing);
  visit("deliveries", job.deliveries);
  visit.unless("counted_bytes", job.counted_bytes, 0UL);
  visit.unless("excess_bytes", job.excess_bytes, 0UL);
  visit("since", job.status_since);
  visit("started", job.started_at);
  visit("stopped", job.stopped_at);
  visit("checkpointed", job.checkpointed_at);
  visit("finished", job.finished_at);
  visit("due", job.due_at);
  visit("stops_by", job.stops_by);
  visit("backoff_ends", job.backoff_ends);
  visit("wake", job.wake_at);
  visit("sleeps_until", job.sleeps_until);
  visit("permit", job.permit);
  visit("children_list", job.children.list);
  visit.unless("waiting_for", job.waiting_for, WaitingFor::input);
  visit.unless("version", job.version, 1U);
  visit.unless("checkpoints", job.checkpoints.count, 0UL);
  visit.unless("checkpoint_bytes", job.checkpoints.bytes, 0UL);
  visit.unless("notes", job.checkpoints.notes, 0UL);
  visit.unless("children", job.children.count, 0U);
  visit.unless("awaited", job.children.awaited, 0U);
  visit.unless("unmade", job.children.unmade, 0U);
  visit.unless("untimed_us", job.untimed.total, Duration{});
  visit("untimed_since", job.untimed.since);
  visit("untimed_until", job.untimed.until);
}

constexpr const auto& names_of(Status) { return statuses; }
constexpr const auto& names_of(Priority) { return priorities; }
constexpr const auto& names_of(PendingReason) { return pending_reasons; }
constexpr const auto& names_of(WaitingFor) { return waits; }
constexpr const auto& names_of(ProgressMode) { return progress_modes; }

template <typename T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <typename T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <typename T>
std::string encode(const T& value);
template <typename T>
T decode(std::string_view text);

// What is absent, empty or false is left out; every such field has that as its default.
struct Encoder {
  json::Writer out;

  template <typename T>
  void operator()(std::string_view name, const T& value) {
    if constexpr (Optional<T>) {
      if (value) add(name, *value);
    } else if constexpr (List<T> || std::same_as<T, std::string> || std::same_as<T, bool>) {
      if (value != T{}) add(name, value);
    } else {
      add(name, value);
    }
  }
  template <typename T>
  void add(std::string_view name, const T& value) {
    if constexpr (std::integral<T> || std::same_as<T, std::string>) {
      out.add(name, value);
    } else if constexpr (std::is_enum_v<T>) {
      out.add(name, names_of(value)[value]);
    } else if constexpr (std::same_as<T, Duration>) {
      out.add(name, value.count());
    } else if constexpr (std::same_as<T, Time>) {
      out.add(name, value.time_since_epoch().count());
    } else {
      out.add(name, json::Raw{encode(value)});
    }
  }
  void unless(std::string_view name, const auto& value, const auto& usual) {
    if (value != usual) (*this)(name, value);
  }
  void raw(std::string_view name, const std::string& text) { out.add(name, json::Raw{text}); }
};

struct Decoder {
  explicit Decoder(std::string_view text) : in{text, "a stored job", record_depth} {}

  json::Object in;

  template <typename T>
  void operator()(std::string_view name, T& value) const {
    if (const auto text = in.raw(name)) value = decode<T>(*text);
  }
  void unless(std::string_view name, auto& value, const auto& /*usual*/) const { (*this)(name, value); }
  void raw(std::string_view name, std::string& text) const { text = in.raw(name).value_or("null"); }
};

template <typename T>
std::string encode(const T& value) {
  if constexpr (std::same_as<T, std::string>) {
    return json::quote(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
  } else if constexpr (List<T>) {
    std::vector<std::string> items;
    items.reserve(value.size());
    for (const auto& item : value) items.push_back(encode(item));
    return json::array(items);
  } else {
    Encoder encoder;
    fields(encoder, std::type_identity<T>{}, value);
    return encoder.out.finish();
  }
}

template <typename T>
T decode(std::string_view text) {
  if constexpr (std::same_as<T, std::string>) {
    return json::unquote(text);
  } else if constexpr (std::same_as<T, bool>) {
    return text == "true";
  } else if constexpr (std::is_arithmetic_v<T>) {
    return parse_number<T>(text).value();
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(T{}).find(json::unquote(text)).value();
  } else if constexpr (std::same_as<T, Duration> || std::same_as<T, Time>) {
    return T{Duration{decode<std::int64_t>(text)}};
  } else if constexpr (Optional<T>) {
    return decode<typename T::value_type>(text);
  } else if constexpr (List<T>) {
    T items;
    for (const auto item : json::elements(text, "a stored job", record_depth)) {
      items.push_back(decode<typename T::value_type>(item));
    }
    return items;
  } else {
    T value;
    const Decoder decoder{text};
    fields(decoder, std::type_identity<T>{}, value);
    return value;
  }
}

}  // namespace

std::string encode_description(const Job& job) {
  Encoder encoder{json::Writer{usual_text_bytes}};
  description_fields(encoder, job);
  return encoder.out.finish();
}

JobState state_of(const Job& job) {
  Encoder encoder{json::Writer{usual_text_bytes}};
  state_fields(encoder, job);
  const Stage kept = job.ended() ? Stage::ended : Stage::unfinished;
  return {encoder.out.finish(), job.erasing ? Stage::erasing : kept, job.holds_slot() ? job.lease : ""};
}

Job decode_job(JobRecord record) {
  Job job;
  const Decoder description{record.description}, state{record.state};
  description_fields(description, job);
  state_fields(state, job);
  set_numbers(job, record.numbers);
  job.activity.progress = std::move(record.progress);
  job.activity.progress_version = record.progress_version;
  job.extent.cursor = record.cursor;
  job.extent.head = record.head;
  job.extent.bookmark = record.bookmark;
  return job;
}

Job decode_format_1(std::string_view text) {
  Job job;
  const Decoder visit{text};
  description_fields(visit, job);
  state_fields(visit, job);

  // It had the URLs that were owed, with one count of tries, and the next try as the job's due time.
  std::vector<std::string> urls;
  std::uint32_t tries = 0;
  visit("webhooks", urls);
  visit("webhook_tries", tries);
  for (std::string& url : urls) job.deliveries.push_back({std::move(url), tries, job.due_at});
  if (job.status == Status::failed && job.error)
    job.cause = cause_id(job.type, json::text_at(job.error->text, {"message"}));
  return job;
}

}  // namespace weir
