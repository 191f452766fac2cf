#include "worker/output_parser.hpp"

#include <algorithm>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "worker/progress_text.hpp"

namespace weir::worker {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Event> parse_output(const std::vector<std::string>& pieces,
                                OutputParser::Options options = {.reads_events = true}) {
  OutputParser parser{options};
  std::vector<Event> events;
  for (const std::string& piece : pieces) std::ranges::move(parser.feed(piece), std::back_inserter(events));
  std::ranges::move(parser.finish(), std::back_inserter(events));
  return events;
}

TEST(OutputParser, EachLineIsALogWhateverEndsIt) {
  EXPECT_THAT(parse_output({"\xEF\xBB\xBFone\r\n\ntwo\nthree"}),
              ElementsAre(Event::log("one"), Event::log(""), Event::log("two"), Event::log("three")));
}

TEST(OutputParser, AWorkersEventOnStdoutKeepsItsExactNumbers) {
  const std::string line = R"({"type":"job.partial_result","data":[1.10,12345678901234567890123]})";
  const auto events = parse_output({line + "\r\n"});
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].type, EventType::partial_result);
  EXPECT_EQ(events[0].line, line);
  EXPECT_THAT(parse_output({line + "\n"}, {}), ElementsAre(Event::log(line)));
}

TEST(OutputParser, OtherJsonIsALog) {
  for (const char* line : {R"({"type":"job.canceled"})", R"({"type":"job.log")", R"({"msg":"job.log"})",
                           R"({"type":"job.progress","data":{"percent":"half"}})"}) {
    EXPECT_THAT(parse_output({line}), ElementsAre(Event::log(line)));
  }
}

TEST(OutputParser, OverwrittenTextIsProgressAndABarsLastStateIsALineToo) {
  EXPECT_THAT(parse_output({"\r1%\r2%\r100%\n"}),
              ElementsAre(*progress_in("1%"), *progress_in("2%"), *progress_in("100%"), Event::log("100%")));
}

TEST(OutputParser, AStatusLineCanBeReadBeforeItIsOverwritten) {
  OutputParser parser{{}};
  parser.feed("50% of a line");
  EXPECT_FALSE(parser.status());
  parser.feed("\r60%");
  EXPECT_EQ(parser.status(), progress_in("60%"));
}

TEST(OutputParser, ASplitCharacterStaysWholeAndBadBytesAreReplaced) {
  EXPECT_THAT(parse_output({"\xE4\xB8", "\xAD\n\xFF!\n"}),
              ElementsAre(Event::log("中"), Event::log("\uFFFD!")));
}

TEST(OutputParser, AnEndlessLineIsHeldOnlyInPartAndCutBetweenCharacters) {
  OutputParser parser{{.max_log_bytes = 8}};
  for (int round = 0; round < 100; ++round) {
    for (const Event& event : parser.feed("中")) EXPECT_EQ(event, Event::log("中中"));
    EXPECT_LE(parser.held_bytes(), 8);
  }
}

TEST(OutputParser, AResultTooLargeToHoldFailsTheJob) {
  const auto events = parse_output({R"({"type":"job.completed","data":")" + std::string(100, 'x') + "\"}\n"},
                                   {.reads_events = true, .max_log_bytes = 16, .max_event_bytes = 64});
  EXPECT_EQ(events.at(0).type, EventType::failed);
  EXPECT_THAT(events[0].line, HasSubstr("more than 64 bytes"));
}

TEST(OutputParser, WhereTheBytesAreCutMakesNoDifference) {
  const std::vector<std::string> parts{"\r", "\n",       "中",           "\xFF",
                                       "7%", "\x1B[31m", "\xEF\xBB\xBF", R"({"type":"job.log","data":1})"};
  EXPECT_TRUE(rc::check([&] {
    std::string output;
    for (const auto& part : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(parts))) {
      output += part;
    }
    std::vector<std::string> bytes;
    for (const char byte : output) bytes.emplace_back(1, byte);
    const OutputParser::Options options{.reads_events = true, .max_log_bytes = 12};
    RC_ASSERT(parse_output(bytes, options) == parse_output({output}, options));
  }));
}

}  // namespace
}  // namespace weir::worker
