#include "server/streams/rendering.hpp"

#include <gmock/gmock.h>

#include "rules/event_line.hpp"
#include "server/streams/encoding.hpp"

namespace weir {
namespace {

// Runs of events that share a head, which is rendered only once for each run.
std::vector<NewEvent> mixed_events() {
  std::vector<NewEvent> events;
  for (std::uint32_t run = 1; run <= 15; ++run) {
    const EventHead head{.type = run % 3 == 0 ? EventType::partial_result : EventType::log,
                         .attempt = 1 + run / 5,
                         .time = Time{run / 2 * 1s},
                         .level = run % 4 == 1 ? std::optional{LogLevel::error} : std::nullopt};
    for (std::uint32_t left = run; left > 0; --left) events.push_back({head, std::to_string(events.size())});
  }
  return events;
}

TEST(Rendering, AnEventReadsTheSameInARunAsAlone) {
  const std::vector<NewEvent> events = mixed_events();
  for (const JobId job : {"job_1", ""}) {
    for (const std::uint64_t first : {1, 7, 95, 9'990}) {
      Entry entry = pack(job, events).at(0);
      entry.first = {0xabc, first};
      const RunRef run = render(entry);
      ASSERT_EQ(run->events.size(), events.size());
      for (std::size_t index = 0; index < events.size(); ++index) {
        const Event& event = run->events[index];
        const EventRef alone = make_event(events[index].head, job, events[index].data);
        std::string frame;
        append_framed(frame, Encoding::sse, Cursor{0xabc, first + index}, *alone);
        EXPECT_EQ(event.sse_frame, frame);
        EXPECT_EQ(std::tie(event.head, event.json, event.job, event.data),
                  std::tie(alone->head, alone->json, job, events[index].data));
      }
    }
  }
}

}  // namespace
}  // namespace weir
