#include "jobs/webhooks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/crypto.hpp"
#include "core/backoff.hpp"
#include "core/reference.hpp"
#include "jobs/payloads.hpp"
#include "net/concurrency.hpp"
#include "net/http_client.hpp"
#include "telemetry/log.hpp"

namespace weir {
namespace {

constexpr Duration longest_webhook_backoff = 1h;
// Short, since the housekeeper waits too.
constexpr Duration wait_for_place = 100ms;

// The final event as readers get it, and whose job it was.
std::string webhook_body(const Job& job) {
  const std::string data =
      job.status == Status::canceled ? "{}" : refer(job.id, job.result ? job.result : job.error);
  return json::Writer{}
      .add("id", job.extent.head.text())
      .add("type", fmt::format("job.{}", statuses[job.status]))
      .add("job", job.id)
      .add("attempt", job.attempt)
      .add("time", job.finished_at)
      .add("data", json::Raw{data})
      .add("job_type", job.type)
      .add("user", job.user.name)
      .add_if("tenant", job.user.tenant)
      .add_if("ref", job.ref)
      .finish();
}

// Why the receiver did not take it; empty if it did.
Task<std::string> post_webhook(const Webhook& webhook, const Job& job, const std::string& body,
                               Duration timeout) {
  const std::int64_t timestamp =
      std::chrono::floor<std::chrono::seconds>(wall_now()).time_since_epoch().count();
  net::HttpClient client{webhook.url};
  try {
    const auto reply = co_await client.open(
        {.method = "POST",
         .headers = {{"Content-Type", "application/json"},
                     {"webhook-id", job.id},
                     {"webhook-timestamp", std::to_string(timestamp)},
                     {"webhook-signature", webhook_signature(webhook.secret, job.id, timestamp, body)}},
         .body = body,
         .timeout = timeout});
    co_return reply->status() / 100 == 2 ? "" : fmt::format("it answered {}", reply->status());
  } catch (const net::NetworkError& error) {
    co_return error.what();
  }
}

}  // namespace

std::string webhook_signature(std::string_view secret, std::string_view id, std::int64_t timestamp,
                              std::string_view body) {
  constexpr std::string_view prefix = "whsec_";
  if (secret.starts_with(prefix)) secret.remove_prefix(prefix.size());
  return "v1," +
         to_base64(hmac_sha256(from_base64(secret).value(), fmt::format("{}.{}.{}", id, timestamp, body)));
}

Task<> Webhooks::begin(Job job) {
  const WebhookSettings settings = jobs_.settings.get()->webhook;
  auto place = in_flight_.try_enter(settings.concurrency);
  for (const Instant end = steady_now() + wait_for_place; !place && steady_now() < end;) {
    co_await sleep_for(wait_for_place / 20);
    place = in_flight_.try_enter(settings.concurrency);
  }
  // Putting a job off is a write, so the longer a backlog lasts, the less often it is done.
  const Duration put_off = std::clamp<Duration>((jobs_.store.now() - *job.finished_at) / 2, 500ms, 5min);
  // Putting the next try past this one's end keeps other replicas off it, and covers a crash.
  const Notices notices{job.notices.webhooks, job.notices.tries + (place ? 1 : 0)};
  const Duration delay = place ? settings.timeout + settings.backoff : jittered(put_off, random_fraction());
  auto taken = co_await jobs_.ledger.try_update(
      std::move(job), [&](Transition& change) { change.set_notices(notices, change.now() + delay); });
  if (taken && place) spawn(deliver(std::move(*taken), std::move(place)));
}

Task<> Webhooks::deliver(Job job, Occupancy::Place /*place*/) try {
  const auto settings = jobs_.settings.get();
  const std::string body = co_await fill_in(jobs_.store, webhook_body(job));
  std::vector<std::string> urls;
  std::vector<Task<std::string>> posts;
  for (const Webhook& webhook : settings->webhooks) {
    if (std::ranges::count(job.notices.webhooks, webhook.url) == 0) continue;
    urls.push_back(webhook.url);
    posts.push_back(post_webhook(webhook, job, body, settings->webhook.timeout));
  }
  const auto failures = co_await all(std::move(posts));

  Notices owed{.tries = job.notices.tries};
  const bool last_try = owed.tries >= settings->webhook.attempts;
  for (std::size_t index = 0; index < urls.size(); ++index) {
    if (failures[index].empty()) continue;
    if (!last_try) owed.webhooks.push_back(urls[index]);
    // Only the origin: the rest of a webhook's URL is often a secret.
    log::write(last_try ? log::Level::error : log::Level::warn,
               last_try ? "webhook given up" : "webhook failed",
               json::Writer{}
                   .add("job", job.id)
                   .add("receiver", net::Url::parse(urls[index])->origin())
                   .add("try", owed.tries)
                   .add("cause", failures[index]));
  }
  const Duration delay =
      backoff(owed.tries, settings->webhook.backoff, longest_webhook_backoff, random_fraction());
  co_await jobs_.ledger.update(std::move(job),
                               [&](Transition& change) { change.set_notices(owed, change.now() + delay); });
} catch (const Problem& problem) {
  log::debug("a webhook's outcome was not stored", json::Writer{}.add("cause", problem.detail));
}

}  // namespace weir
