#include "rules/report.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "platform/base/problem.hpp"
#include "rules/event_line.hpp"

namespace weir {
namespace {

Report reported(std::string_view body) {
  return parse_report(body, {.attempt = 2}, {.event_bytes = 100, .progress_bytes = 50, .json_depth = 8},
                      Time{9s});
}

TEST(Report, KeepsEveryLosslessEventExactlyAndOnlyTheNewestProgress) {
  const Report report = reported(
      "\xEF\xBB\xBF"
      R"({"type":"job.progress","data":{"percent":1}})"
      "\r\n\r\n"
      R"({"type":"job.log","level":"error","data":1.10})"
      "\n"
      R"({"type":"job.progress","data":{"percent":2}})");
  ASSERT_EQ(report.events.size(), 1);
  EXPECT_EQ(report.events[0].head, (EventHead{EventType::log, 2, Time{9s}, LogLevel::error}));
  EXPECT_EQ(report.events[0].data, "1.10");
  EXPECT_EQ(report.progress.value().data, R"({"percent":2})");
  EXPECT_TRUE(report.is_ordinary());
}

TEST(Report, OnlyHeartbeatsProgressAndALoneFinalEventAreFree) {
  EXPECT_TRUE(reported("").is_free());
  EXPECT_TRUE(reported("{\"type\":\"job.progress\"}\n{\"type\":\"job.completed\"}").is_free());
  EXPECT_FALSE(reported("{\"type\":\"job.log\"}\n{\"type\":\"job.completed\"}").is_free());
}

TEST(Report, ABadLineIsNamed) {
  for (const std::string& line : std::vector<std::string>{
           "{", "[]", R"({"type":"job.queued"})", R"({"type":"job.log","time":"noon"})",
           R"({"type":"job.progress","data":{"percent":"5"}})", R"({"type":"job.input_required","data":{}})",
           R"({"type":"job.log","data":[[[[[[[[[]]]]]]]]]})",
           R"({"type":"job.log","data":")" + std::string(99, 'x') + "\"}"}) {
    EXPECT_THAT([&] { reported("{\"type\":\"job.log\"}\n" + line); },
                testing::Throws<Problem>(testing::Field(&Problem::detail, testing::HasSubstr("line 2"))))
        << line;
  }
  EXPECT_THROW(reported("{\"type\":\"job.failed\"}\n{\"type\":\"job.log\"}"), Problem);
}

// Each event as text, and then how many bytes they count for. Nothing if the body is refused.
std::optional<std::pair<std::string, std::size_t>> events_of(std::string_view body) try {
  const Report report = reported(body);
  std::string text;
  for (const EventLine& event : report.events) text += pack("j", {&event, 1}).front().lines;
  return std::pair{text, report.bytes};
} catch (const Problem&) {
  return std::nullopt;
}

TEST(Report, ALineReadsTheSameAfterOneThatIsLikeItAsAlone) {
  const std::vector<std::pair<std::string, std::string>> envelopes{
      {R"({"type":"job.log","data":)", "}"},
      {R"({"type":"job.log","data":)", R"(,"level":"error","internal":true})"},
      {R"({ "data": )", R"( ,"type":"job.partial_result","time":"2030-01-31T12:00:00.250Z"})"},
      {R"({"data":0,"type":"job.partial_result","data":)", "}"}};
  const std::vector<std::string> data{"",
                                      "1.10",
                                      "null",
                                      " 1",
                                      "1 ",
                                      R"("")",
                                      R"(")",
                                      R"("plain")",
                                      R"("a","level":"alert")",
                                      R"("\ud83d")",
                                      R"("\ud83d\ude00\n")",
                                      "\"\u2028\"",
                                      "\"\xFF\"",
                                      "\"\t\"",
                                      "[1,\r2]",
                                      "\xEF\xBB\xBF[]",
                                      R"({"a":[[1]]})",
                                      "[[[[[[[[]]]]]]]]",
                                      "[[[[[[[[[]]]]]]]]]",
                                      R"(1,"type":"job.completed")",
                                      R"(1}{"data":2)",
                                      '"' + std::string(98, 'x') + '"',
                                      '"' + std::string(99, 'x') + '"'};
  for (const auto& [first_before, first_after] : envelopes) {
    const std::string first = concat(first_before, R"("first")", first_after, "\n");
    const auto [first_text, first_bytes] = events_of(first).value();
    for (const auto& [before, after] : envelopes) {
      for (const std::string& each : data) {
        const std::string second = concat(before, each, after);
        auto expected = events_of(second);
        if (expected) expected = {first_text + expected->first, first_bytes + expected->second};
        EXPECT_EQ(events_of(first + second), expected) << first << second;
      }
    }
  }
}

TEST(Report, NoLineFollowsTheEndEvenIfItIsLikeAnEarlierOne) {
  const std::string log = R"({"type":"job.log","data":1})";
  EXPECT_THROW(reported(concat(log, "\n", R"({"type":"job.completed","data":1})", "\n", log)), Problem);
}

TEST(Lease, CarriesWhatAReportNeedsWhateverTheUsersName) {
  EXPECT_TRUE(rc::check([](std::uint32_t attempt, bool hide_logs, bool paced) {
    const auto names = rc::gen::element<std::string>("ann", " a b ", "1", "中");
    const Job job{
        .user = {*names, *names},
        .rules = {.lease = 7s, .progress = {.step = 2}, .hide_logs = hide_logs, .paced_by_reader = paced},
        .attempt = attempt};
    const Lease lease = Lease::parse(Lease::grant(job, "secret")).value();
    RC_ASSERT(lease.user == job.user && lease.attempt == attempt && lease.period == 7s);
    RC_ASSERT(lease.progress == job.rules.progress);
    RC_ASSERT(lease.hide_logs == hide_logs && lease.paced_by_reader == paced);
  }));
  for (const char* token : {"", "!", "bm8"}) EXPECT_FALSE(Lease::parse(token)) << token;
}

}  // namespace
}  // namespace weir
