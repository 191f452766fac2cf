#include "server/jobs/pending.hpp"
#include "server/jobs/timeline.hpp"
#include "server/rest/routes.hpp"

namespace weir::rest {
namespace {

// The few events that matter lie among all the rest, so the search for them has a ceiling.
constexpr std::size_t timeline_page_bytes = 256 * kibibyte;
constexpr std::size_t timeline_pages_for_key = 256, timeline_pages_for_token = 16;

// Those up to the job's head as it was loaded, so that the two agree. True if that was reached.
Task<bool> add_events(Store& store, const Job& job, std::size_t max_pages, Timeline& timeline) {
  Read read{job.user, job.id, job.extent.cursor.seq, timeline_page_bytes};
  for (std::size_t pages = 0; pages < max_pages; ++pages) {
    const Page page = co_await store.read(read);
    for (const Entry& entry : page.entries) {
      if (entry.first.seq > job.extent.head.seq) co_return true;
      if (timeline.full()) co_return false;
      for (EventLineReader lines{entry.lines}; !lines.done();) timeline.add(lines.take());
      read.after = entry.last().seq;
    }
    if (!page.more) co_return true;
  }
  co_return false;
}

Task<> get_timeline(Call& call) {
  Store& store = call.jobs.store;
  const Job job = co_await charged_job(call);
  Timeline timeline{call.by_user_token()};
  const std::size_t max_pages = call.by_user_token() ? timeline_pages_for_token : timeline_pages_for_key;
  const bool whole = co_await add_events(store, job, max_pages, timeline);
  const auto held_by = co_await obstacle_of(call.jobs, job);
  const Time now = store.now();
  timeline.finish(job, now, held_by, !whole);
  co_await call.reply(200, timeline.json(job, now).finish());
}

}  // namespace

void add_timeline_routes(Router& router) {
  router.add({"GET", "/v1/jobs/{id}/timeline", job_readers, get_timeline});
}

}  // namespace weir::rest
