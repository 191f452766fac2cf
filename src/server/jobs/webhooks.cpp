#include "server/jobs/webhooks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/base/crypto.hpp"
#include "platform/log/log.hpp"
#include "platform/net/http_client.hpp"
#include "platform/runtime/concurrency.hpp"
#include "rules/backoff.hpp"
#include "rules/reference.hpp"
#include "server/jobs/payloads.hpp"

namespace weir {
namespace {

// Short, since the housekeeper waits too.
constexpr Duration wait_for_place = 100ms;

// The event as readers get it, and whose job it was.
std::string webhook_body(const Job& job, const WebhookDelivery& delivery) {
  json::Writer body;
  if (delivery.question.empty()) {
    body.add("id", job.extent.head.text()).add("type", fmt::format("job.{}", statuses[job.status]));
    body.add("job", job.id).add("attempt", job.attempt).add("time", job.finished_at);
    body.add("data",
             json::Raw{job.status == Status::canceled ? "{}"
                                                      : refer(job.id, job.result ? job.result : job.error)});
  } else {
    const auto question = std::ranges::find(job.questions, delivery.question, &Question::key);
    body.add("type", kind_of(EventType::input_required).name);
    body.add("job", job.id).add("attempt", job.attempt).add("time", delivery.asked_at);
    body.add("data", json::Raw{refer(job.id, question->asked)});
  }
  return body.add("job_type", job.type)
      .add("user", job.user.name)
      .add_if("tenant", job.user.tenant)
      .add_if("ref", job.ref)
      .finish();
}

// The same at every try, and unlike that of the job's end or of another question.
std::string message_id(const Job& job, const WebhookDelivery& delivery) {
  if (delivery.question.empty()) return job.id;
  const std::string question = fmt::format("{} {}", as_number(delivery.asked_at.value()), delivery.question);
  return job.id + '_' + to_base64url(sha256(question).substr(0, 9));
}

bool is_same(const WebhookDelivery& a, const WebhookDelivery& b) {
  return std::tie(a.url, a.question, a.asked_at) == std::tie(b.url, b.question, b.asked_at);
}

// Only the origin is ever shown: the rest of a webhook's URL is often a secret.
std::string receiver_of(const WebhookDelivery& delivery) { return net::Url::parse(delivery.url)->origin(); }

// Nothing if the receiver took it.
Task<std::optional<WebhookFailure>> post_webhook(const Settings& settings, const std::string& url,
                                                 std::string id, const std::string& body) {
  const auto found = std::ranges::find(settings.webhooks, url, &Webhook::url);
  // Another replica may have newer settings, so this is tried again like any failure.
  if (found == settings.webhooks.end()) co_return WebhookFailure{"the settings no longer have this webhook"};
  const Webhook& webhook = *found;
  const std::int64_t timestamp =
      std::chrono::floor<std::chrono::seconds>(wall_now()).time_since_epoch().count();
  net::HttpClient client{webhook.url};
  try {
    const auto reply = co_await client.open(
        {.method = "POST",
         .headers = {{"Content-Type", "application/json"},
                     {"webhook-id", id},
                     {"webhook-timestamp", std::to_string(timestamp)},
                     {"webhook-signature", webhook_signature(webhook.secret, id, timestamp, body)}},
         .body = body,
         .timeout = settings.webhook.timeout});
    if (reply->status() / 100 == 2) co_return std::nullopt;
    const auto retry_after = net::find_header(reply->headers(), "Retry-After").value_or("");
    co_return WebhookFailure{.cause = fmt::format("it answered {}", reply->status()),
                             .gone = reply->status() == 410,
                             .retry_after = read_retry_after(retry_after, wall_now())};
  } catch (const net::NetworkError& error) {
    co_return WebhookFailure{error.what()};
  }
}

void log_failure(const JobId& job, const WebhookDelivery& delivery) {
  log::write(delivery.next_try ? log::Level::warn : log::Level::error,
             delivery.next_try ? "webhook failed" : "webhook given up",
             json::Writer{}
                 .add("job", job)
                 .add("receiver", receiver_of(delivery))
                 .add("try", delivery.tries)
                 .add("cause", delivery.cause));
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
  const Duration put_off = std::clamp<Duration>((jobs_.store.now() - job.status_since) / 2, 500ms, 5min);
  // Putting the next try past this one's end keeps other replicas off it, and covers a crash.
  const Duration delay = place ? settings.timeout + settings.backoff : jittered(put_off, random_fraction());
  const Time now = jobs_.store.now();
  std::vector<WebhookDelivery> deliveries = job.deliveries;
  std::vector<WebhookDelivery> due;
  for (WebhookDelivery& delivery : deliveries) {
    if (!delivery.next_try || *delivery.next_try > now) continue;
    delivery.next_try = now + delay;
    delivery.tries += place ? 1 : 0;
    due.push_back(delivery);
  }
  auto taken = co_await jobs_.records.try_update(
      std::move(job), [&](Transition& change) { change.set_deliveries(deliveries); });
  if (taken && place) deliveries_.start(deliver(std::move(*taken), std::move(due), std::move(place)));
}

Task<> Webhooks::deliver(Job job, std::vector<WebhookDelivery> due, Occupancy::Place /*place*/) try {
  const auto settings = jobs_.settings.get();
  std::map<std::string, std::string> bodies;  // By question.
  std::vector<Task<std::optional<WebhookFailure>>> posts;
  for (const WebhookDelivery& each : due) {
    if (!bodies.contains(each.question))
      bodies[each.question] = co_await fill_in(jobs_.store, webhook_body(job, each));
    posts.push_back(post_webhook(*settings, each.url, message_id(job, each), bodies.at(each.question)));
  }
  const auto failures = co_await all(std::move(posts));

  const WebhookRetries retries{settings->webhook.attempts, settings->webhook.backoff};
  const auto ended_at = job.finished_at;
  job = co_await jobs_.records.update(std::move(job), [&](Transition& change) {
    std::vector<WebhookDelivery> deliveries = change.job().deliveries;
    for (std::size_t index = 0; index < due.size(); ++index) {
      // The store has lost the end that was sent, and any that the job has now is still owed.
      if (due[index].question.empty() && change.job().finished_at != ended_at) continue;
      const auto delivery = std::ranges::find_if(deliveries, std::bind_front(is_same, due[index]));
      if (delivery == deliveries.end()) continue;
      if (failures[index]) {
        note_failure(*delivery, *failures[index], retries, change.now(), random_fraction());
      } else {
        deliveries.erase(delivery);
      }
    }
    change.set_deliveries(std::move(deliveries));
  });
  for (const WebhookDelivery& delivery : job.deliveries) {
    if (std::ranges::any_of(due, std::bind_front(is_same, delivery))) log_failure(job.id, delivery);
  }
} catch (const Problem& problem) {
  log::debug("a webhook's outcome was not stored", json::Writer{}.add("cause", problem.detail));
}

Task<Job> resend_webhooks(Jobs& jobs, Job job) {
  if (!job.ended() && !job.undelivered())
    throw Problem{409, "not_ended", fmt::format("job {} is still {}", job.id, statuses[job.status])};
  const std::vector<std::string> urls = webhooks_for(*jobs.settings.get(), job.type);
  if (urls.empty())
    throw Problem{409, "no_webhook", fmt::format("no webhook in the settings takes the type {}", job.type)};

  co_return co_await jobs.records.update(std::move(job), [&](Transition& change) {
    std::vector<WebhookDelivery> deliveries;
    for (const WebhookDelivery& owed : change.job().deliveries) {
      if (std::ranges::count(urls, owed.url) == 0) continue;
      deliveries.push_back(
          {.url = owed.url, .next_try = change.now(), .question = owed.question, .asked_at = owed.asked_at});
    }
    if (deliveries.empty() && change.job().ended()) {
      for (const std::string& url : urls) deliveries.push_back({url, 0, change.now()});
    }
    change.set_deliveries(std::move(deliveries));
  });
}

std::vector<json::Writer> deliveries_json(const Job& job) {
  std::vector<json::Writer> deliveries;
  for (const WebhookDelivery& delivery : job.deliveries) {
    deliveries.emplace_back()
        .add("receiver", receiver_of(delivery))
        .add("tries", delivery.tries)
        .add("next_try_at", delivery.next_try)
        .add("failed_at", delivery.failed_at)
        .add("cause", delivery.cause.empty() ? std::nullopt : std::optional{delivery.cause});
  }
  return deliveries;
}

}  // namespace weir
