#include "rules/event.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "platform/base/problem.hpp"
#include "rules/event_line.hpp"
#include "rules/reference.hpp"

namespace weir {
namespace {

std::vector<std::string_view> names_in(Delivery delivery) {
  std::vector<std::string_view> names;
  for (const EventKind& kind : event_kinds) {
    if (kind.delivery == delivery) names.push_back(kind.name);
  }
  return names;
}

TEST(EventKinds, OnlyProgressAndResourceUpdatesMayEverBeDropped) {
  EXPECT_THAT(names_in(Delivery::latest), testing::ElementsAre("job.progress"));
  EXPECT_THAT(names_in(Delivery::optional), testing::ElementsAre("resource.updated"));
  for (const EventKind& kind : event_kinds) {
    EXPECT_TRUE(!kind.final || kind.delivery == Delivery::lossless) << kind.name;
    EXPECT_TRUE(!kind.from_worker || kind.delivery != Delivery::connection) << kind.name;
  }
}

TEST(EventFilter, NeverHidesTheSystemsOwnEvents) {
  const EventFilter filter = EventFilter::parse("job.log, job.failed");
  for (const EventKind& kind : event_kinds) {
    const bool wanted =
        kind.name == "job.log" || kind.name == "job.failed" || kind.name.starts_with("system.");
    EXPECT_EQ(filter.passes(find_event_type(kind.name).value()), wanted) << kind.name;
  }
  EXPECT_THROW(EventFilter::parse("job.logs"), Problem);
}

NewEvent any_stored_event() {
  const auto name = *rc::gen::elementOf(names_in(Delivery::lossless));
  return {{.type = find_event_type(name).value(),
           .attempt = *rc::gen::arbitrary<std::uint32_t>(),
           .time = Time{Duration{*rc::gen::inRange<std::int64_t>(-(1LL << 56), 1LL << 58)}},
           .level = *rc::gen::element<std::optional<LogLevel>>(std::nullopt, LogLevel::emergency),
           .hidden = *rc::gen::arbitrary<bool>()},
          "\"a " + std::string(*rc::gen::element<std::size_t>(0, 9, max_inline_bytes - 4), 'x') + '"'};
}

TEST(EventLines, PackedEventsComeBackWholeAndInOrderFromEntriesOfBoundedSize) {
  EXPECT_TRUE(rc::check([] {
    const auto events = *rc::gen::container<std::vector<NewEvent>>(rc::gen::exec(any_stored_event));
    auto next = events.begin();
    for (const Entry& entry : pack("j", events)) {
      RC_ASSERT(entry.lines.size() <= max_entry_bytes);
      EventLineReader lines{entry.lines};
      for (std::uint32_t left = entry.count; left > 0; --left, ++next) {
        const EventLine line = lines.take();
        RC_ASSERT(line.head == next->head && line.data == next->data);
      }
      RC_ASSERT(lines.done());
    }
    RC_ASSERT(next == events.end());
  }));
}

TEST(References, StandForABlobInsideText) {
  const Blob blob{7, 100'000};
  const std::string text = "[" + refer("j", Payload{.blob = blob}, 10) + "," + refer("j", Payload{"1"}) + "]";
  EXPECT_EQ(full_size(text), 99'990 + 4);

  std::string_view rest = text;
  const TextPart part = take_part(rest);
  EXPECT_EQ(part.plain, "[");
  EXPECT_EQ(part.reference.value().blob, blob);
  EXPECT_EQ(rest, ",1]");
  EXPECT_FALSE(has_reference(rest));
}

}  // namespace
}  // namespace weir
