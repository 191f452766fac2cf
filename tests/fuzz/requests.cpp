#include "requests.hpp"

#include "checks.hpp"
#include "platform/base/time_zone.hpp"
#include "platform/base/units.hpp"
#include "platform/base/utf8.hpp"
#include "platform/net/byte_range.hpp"
#include "platform/net/ip.hpp"
#include "platform/net/proxy.hpp"
#include "platform/net/url.hpp"
#include "platform/otlp/options.hpp"
#include "platform/schema/schema.hpp"
#include "protocol/mcp/form.hpp"
#include "rules/failure_cause.hpp"
#include "rules/job_filter.hpp"
#include "rules/schedule.hpp"
#include "server/auth/claims.hpp"
#include "server/auth/jws.hpp"
#include "server/jobs/submit_body.hpp"
#include "server/rest/bulk.hpp"
#include "store/postgres/url.hpp"

namespace weir::fuzz {
namespace {

const Limits& shallow_limits() {
  static const Limits limits{.json_depth = 8};
  return limits;
}

void check_submit(const json::Object& body) {
  const auto submission = unless_refused([&] {
    check_submit_fields(body);
    named_user(body.string("user"), body.string("tenant"));
    return read_submission(body, shallow_limits(), fixed_now);
  });
  if (!submission) return;
  require_framable_json(submission->input);
  json::validate(submission->input, "an accepted input", shallow_limits().json_depth);
  require(submission->run_at <= fixed_now + 366 * 24h, "no job waits for more than a year");
}

void check_exact(std::string_view input, auto parse, auto format) {
  const auto value = parse(input);
  require(!value || parse(format(*value)) == value, "a quantity is read as it was written");
}

void check_rounded(std::string_view input, auto parse, auto format) {
  const std::optional<double> value = parse(input);
  if (!value) return;
  const std::optional<double> again = parse(format(*value));
  require(*value >= 0 && again && std::abs(*again - *value) <= *value / 1000,
          "a rate or share is read as it was written");
}

}  // namespace

void cron_line(std::string_view input) {
  const auto cron = unless_refused([&] { return Cron{take_until(input, '\n')}; });
  const auto zone = unless_refused([&] { return load_time_zone(std::string{take_until(input, '\n')}); });
  if (!cron || !zone) return;
  Time after{std::chrono::seconds{parse_number<std::uint32_t>(input).value_or(0)}};
  for (int ticks = 0; ticks < 4; ++ticks) {
    const Time tick = cron->next(after, *zone);
    require(tick > after, "the next tick is later");
    require(cron->next(after + (tick - after) / 2, *zone) == tick && cron->next(tick - 1us, *zone) == tick,
            "when a replica asks makes no difference to the next tick");
    after = tick;
  }
}

void schedule(std::string_view input) {
  const auto read = unless_refused([&] { return parse_schedule("nightly", input); });
  if (!read) return;
  const std::string written = schedule_json(*read).finish();
  require_framable_json(written);
  require(schedule_json(parse_schedule("nightly", written)).finish() == written,
          "a schedule survives being stored");
}

void job_type(std::string_view input) {
  const auto read = unless_refused([&] { return parse_job_type("render", input); });
  if (!read) return;
  const std::string written = to_json(*read);
  require_framable_json(written);
  require(parse_job_type("render", written) == *read, "a type survives being stored");
}

void json_schema(std::string_view input) {
  const auto text =
      unless_refused([&] { return json::one_line(json::validate(take_until(input, '\n'), "a schema")); });
  const auto value = unless_refused([&] { return json::one_line(json::validate(input, "a value")); });
  if (!text || !value) return;
  const Schema schema{*text, "the schema"};
  const Schema::Verdict brief = schema.check(*value, Schema::Effort::brief);
  require(brief.is_cut_off || brief.violation == schema.check(*value).violation,
          "more effort changes no verdict");
  const mcp::ElicitationForm form{*text};
  require_framable_json(form.requested_schema());
  if (const auto answer = unless_refused([&] { return form.answer(*value); })) require_framable_json(*answer);
}

void quantities(std::string_view input) {
  check_exact(input, units::parse_duration, units::format_duration);
  check_exact(input, units::parse_size, units::format_size);
  check_rounded(input, units::parse_rate, units::format_rate);
  check_rounded(input, units::parse_byte_rate, units::format_byte_rate);
  check_rounded(input, units::parse_percentage, units::format_percentage);
  if (const auto time = parse_time(input))
    require(parse_time(format_time(*time)) == std::chrono::floor<std::chrono::milliseconds>(*time),
            "a time is read as it was written");
}

void submit_body(std::string_view input) {
  if (const auto body = unless_refused([&] { return json::Object{input}; })) check_submit(*body);
}

void bulk_body(std::string_view input) {
  const auto items =
      unless_refused([&] { return rest::items_in(shallow_limits(), json::Object{input}, "jobs"); });
  if (!items) return;
  for (const json::Object& item : *items) check_submit(item);
}

void job_filter(std::string_view input) {
  const auto read = unless_refused([&] { return read_job_filter(json::Object{input}); });
  if (!read) return;
  const std::string written = job_filter_json(*read).finish();
  require_framable_json(written);
  const JobFilter again = read_job_filter(json::Object{written});
  require(job_filter_json(again).finish() == written && again.tenant == read->tenant,
          "a filter survives being stored");
}

void failure_message(std::string_view input) {
  const std::string pattern = cause_pattern(input);
  require(pattern.size() <= 200 && pattern.find('\n') == std::string::npos, "a pattern is one short line");
  require(!is_utf8(input) || is_utf8(pattern), "a pattern cuts no character in two");
  const bool last_line_counts = trim(input).empty() || trim(input).starts_with("Traceback (");
  require(cause_pattern(std::string{input} + "\nmore") == (last_line_counts ? "more" : pattern),
          "only the first line counts, or the last of a Python traceback");
  require(cause_id("render", input).size() == cause_id_letters, "every cause fits the index of failures");
}

void traceparent(std::string_view input) {
  const auto context = otlp::SpanContext::parse(input);
  if (!context) return;
  require(otlp::SpanContext::parse(context->traceparent()) == context,
          "a span's context survives being passed on");
  require(!otlp::Sampler{0, false}.samples(context->trace_id, context->sampled),
          "a ratio of 0 samples nothing");
}

// It only reads the address, and connects to nothing.
void otel_variables(std::string_view input) try {
  std::map<std::string, std::string, std::less<>> environment;
  while (!input.empty()) {
    std::string_view value = take_until(input, '\n');
    const std::string name = "OTEL_" + std::string{take_until(value, '=')};
    environment[name] = value;
  }
  const auto options = otlp::read_options(environment);
  if (!options) return;
  require(net::Url::parse(options->url).has_value(), "spans have an address");
  require(options->max_batch > 0 && options->max_batch <= options->max_queued, "a batch fits in the queue");
  require(options->sampler.ratio >= 0 && options->sampler.ratio <= 1, "a ratio is a share");
  for (const auto& [name, value] : options->headers)
    require((name + value).find_first_of("\r\n") == std::string::npos, "a header is one line");
} catch (const std::invalid_argument& error) {
  require(std::string_view{error.what()}.starts_with("OTEL_"), "a refusal names the variable");
}

void token(std::string_view input) {
  if (const auto parsed = jws::parse(input))
    require(!jws::is_signed_with(*parsed, "secret"), "no token is signed by chance");
  static const Settings settings{.auth = {.issuer = "i", .audience = "weir", .tenant_claim = "org.id"}};
  std::optional<Principal> caller;
  try {
    caller = read_claims(input, settings, SignedBy::issuer, fixed_now);
  } catch (const Problem& problem) {
    return require(problem.status == 401, "bad claims are not authorised");
  }
  const std::string minted = write_claims(*caller, settings.auth, fixed_now);
  const Principal again = read_claims(minted, settings, SignedBy::token_secret, fixed_now);
  require(again.user == caller->user && again.job == caller->job && again.scopes == caller->scopes,
          "a token that is minted for a caller has that caller's rights");
  require(User::from_key(caller->user.key()) == caller->user, "a token names one user");
}

void file_headers(std::string_view input) {
  for (const std::uint64_t size : {0UL, 1UL, 1000UL, UINT64_MAX}) {
    const auto range = net::read_range(input, size);
    require(!range || range->length == 0 || (range->offset < size && range->length <= size - range->offset),
            "a range lies within its file");
  }
  constexpr std::string_view ends_a_header{"\r\n\0", 3};
  if (const auto type = unless_refused([&] { return read_media_type(input); }))
    require(type->find_first_of(ends_a_header) == std::string::npos, "a media type fits in a header");
  if (!unless_refused([&] { return check_file_name(input), true; })) return;
  require(input != "." && input != ".." && input.find('/') == std::string_view::npos &&
              input.find_first_of(ends_a_header) == std::string_view::npos && !media_type_for(input).empty(),
          "a file's name is one name in a folder");
}

void proxy_exemptions(std::string_view input) {
  const auto is_exempt = [](const std::string& list) {
    static const net::Url url = net::Url::parse("https://api.weir.invalid:8443/").value();
    return !net::proxy_for(url, [&](std::string_view name) {
      return name == "NO_PROXY" ? list.c_str() : name == "HTTPS_PROXY" ? "http://proxy.invalid" : nullptr;
    });
  };
  const std::string list{trim(take_until(input, '\0'))};
  require(is_exempt(list) == is_exempt("other.invalid," + list),
          "one entry does not change another's meaning");
  require(is_exempt(list + ",weir.invalid"), "no entry hides those after it");
  require(list.ends_with('.') || net::scope_of(list) == net::scope_of(list + '.'),
          "a final dot changes no host's scope");
}

// It only reads the URL, and connects to nothing.
void postgres_url(std::string_view input) try {
  const auto parameters = postgres::parse_url(std::string{input}, "store", 5s);
  require(parameters.contains("target_session_attrs"), "no standby is taken by default");
} catch (const std::runtime_error& error) {
  const std::string_view message = error.what();
  require(message.starts_with("`store`") && message.find('"') == std::string_view::npos,
          "a refusal names the setting and quotes nothing");
}

}  // namespace weir::fuzz
