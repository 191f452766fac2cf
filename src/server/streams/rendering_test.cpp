#include "server/streams/rendering.hpp"

#include <gmock/gmock.h>

#include "rules/event_line.hpp"
#include "rules/reference.hpp"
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

TEST(Rendering, FramesAreSharedOnlyWhereTheyAreWhatTheReaderWouldBeSent) {
  const auto deliveries_of = [](const std::vector<NewEvent>& events) {
    Entry entry = pack("job_1", events).at(0);
    entry.first = {0xabc, 1};
    const RunRef run = render(entry);
    Deliveries all;
    for (const Event& event : run->events) all.push_back({event.id, EventRef{run, &event}});
    return all;
  };
  std::vector<NewEvent> events = mixed_events();
  const Deliveries all = deliveries_of(events);
  const auto middle = std::span{all}.subspan(3, 50);
  std::string frames;
  append_framed(frames, Encoding::sse, middle);
  EXPECT_EQ(shared_frames(Encoding::sse, middle), frames);

  EXPECT_FALSE(shared_frames(Encoding::ndjson, middle));
  EXPECT_FALSE(shared_frames(Encoding::sse, Deliveries{all[0], all[2]}));
  EXPECT_FALSE(shared_frames(Encoding::sse, Deliveries{{all[1].id, all[0].event}}));
  EXPECT_FALSE(shared_frames(Encoding::sse, Deliveries{{{}, make_event({EventType::ready}, "", "{}")}}));
  events[9].data = refer("job_1", Payload{.blob = Blob{7, 100'000}});
  EXPECT_FALSE(shared_frames(Encoding::sse, deliveries_of(events)));
}

}  // namespace
}  // namespace weir
