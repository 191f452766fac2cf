#include "platform/base/json.hpp"

#include <cmath>

#include <boost/json/parse.hpp>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "platform/base/utf8.hpp"

namespace weir::json {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// "code: detail" of the Problem that the call throws.
std::string refusal_of(auto call) {
  try {
    (void)call();
  } catch (const Problem& problem) {
    return problem.code + ": " + problem.detail;
  }
  return "";
}

bool is_valid(std::string_view text) {
  return refusal_of([&] { return validate(text, "it"); }).empty();
}

std::string any_blank() { return *rc::gen::element<std::string>("", "", " ", "\n", "\r\n\t"); }

// Scalars are those that a round trip through a tree would respell.
std::string any_value(int depth = 3) {
  const int kind = *rc::gen::inRange(0, depth > 0 ? 3 : 1);
  if (kind == 0) {
    return *rc::gen::element<std::string>("1.10", "-0", "7", "1E+2", "123456789012345678901234567890", "true",
                                          "null", R"("")", R"("\u00e9\/\n")", R"("],}\"\\")",
                                          R"("\ud83d\ude00")", "\"é\u2028€\u0085\u2029\"");
  }
  std::string text = kind == 1 ? "[" : "{";
  for (int left = *rc::gen::inRange(0, 4); left > 0; --left) {
    if (kind == 2) text += any_blank() + "\"k" + std::to_string(left) + "\"" + any_blank() + ":";
    text += any_blank() + any_value(depth - 1) + any_blank() + (left > 1 ? "," : "");
  }
  return text + (kind == 1 ? "]" : "}");
}

std::string damaged(std::string text) {
  const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()));
  const auto insert =
      *rc::gen::element<std::string>("", ",", ":", "\"", "]", "}", "{", "0", " ", "\\", "\xFF");
  return text.replace(at, *rc::gen::element(0, 1), insert);
}

TEST(Json, SlicesKeepTheirExactBytes) {
  EXPECT_TRUE(rc::check([] {
    const std::string first = any_value();
    const std::string second = any_value();
    const std::string list = "[" + any_blank() + first + any_blank() + "," + second + any_blank() + "]";
    const std::string object = "{\"a\":" + any_blank() + first + any_blank() + ",\"b\":" + second + "}";
    RC_ASSERT(validate(any_blank() + first + any_blank(), "it") == first);
    RC_ASSERT(elements(list, "it") == (std::vector<std::string_view>{first, second}));
    RC_ASSERT(Object{object}.members().at(0).value == first);
    RC_ASSERT(Object{object}.members().at(1).value == second);
  }));
}

TEST(Json, EveryReaderAgreesWithBoostOnWhatIsValid) {
  EXPECT_TRUE(rc::check([] {
    for (int round = 0; round < 20; ++round) {
      const std::string text = damaged(any_value());
      boost::json::error_code error;
      const auto tree = boost::json::parse(without_lone_surrogates(text), error);
      RC_ASSERT(is_valid(text) == !error);
      RC_ASSERT(is_value(text, default_depth) ==
                (!error && trim(text) == text && without_lone_surrogates(text) == text));
      RC_ASSERT(refusal_of([&] { return Object{text}; }).empty() == tree.is_object());
      RC_ASSERT(refusal_of([&] { return elements(text, "it"); }).empty() == tree.is_array());
    }
  }));
}

TEST(Json, APlainStringHasOnlyAsciiThatNeedsNoEscape) {
  for (int byte = 0; byte < 256; ++byte) {
    for (const std::size_t place : {0, 15, 40, 66}) {
      const std::string text = '"' + std::string(67, 'x').replace(place, 1, 1, static_cast<char>(byte)) + '"';
      ASSERT_EQ(is_plain_string(text), byte >= 0x20 && byte < 0x80 && byte != '"' && byte != '\\') << byte;
    }
  }
  EXPECT_TRUE(is_plain_string(R"("")"));
  for (const char* text : {"", R"(")", R"("a)", R"(a")", R"( "a")"})
    EXPECT_FALSE(is_plain_string(text)) << text;
}

TEST(Json, HalfASurrogatePairIsValidAndIsKeptUntilItIsRead) {
  const Object object{R"({"a\udc00":1,"cut":"party\ud83c","list":["\uDF89\ud83c\ud83c\udf89"]})"};
  EXPECT_EQ(object.raw("cut"), R"("party\ud83c")");
  EXPECT_EQ(object.string("cut"), "party\uFFFD");
  EXPECT_EQ(object.strings("list"), std::vector<std::string>{"\uFFFD\uFFFD\U0001F389"});
  EXPECT_TRUE(object.has("a\uFFFD"));
  EXPECT_EQ(without_lone_surrogates(R"("\\ud83c \\\ud83c")"), R"("\\ud83c \\\ufffd")");
  EXPECT_FALSE(is_valid(R"(["\ud83c",])"));
  EXPECT_FALSE(is_valid(R"("\ud83")"));
}

TEST(Json, OneLineKeepsTheMeaningAndNoLineBreak) {
  EXPECT_TRUE(rc::check([] {
    const std::string value = any_value();
    const std::string line = one_line(value);
    RC_ASSERT(boost::json::parse(line) == boost::json::parse(value));
    for (const char* mark : {"\n", "\r", "\u0085", "\u2028", "\u2029"}) {
      RC_ASSERT(line.find(mark) == std::string::npos);
    }
  }));
  EXPECT_EQ(one_line("[1.10,\r\n\"€\u2028\"]"), "[1.10,\"€\\u2028\"]");
}

TEST(Json, AnyBytesAreQuotedAsAValidString) {
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    RC_ASSERT(is_valid(quote(bytes)));
    RC_ASSERT(unquote(quote(bytes)) == to_utf8(bytes));
  }));
  EXPECT_EQ(quote("a\u2029\n"), R"("a\u2029\n")");
}

TEST(Json, WhatIsNotOneValueIsRefused) {
  for (const char* text : {"", " ", "1 2", "{} x", "[1,]", "01", "NaN", "'a'", "tru", "\"\xFF\"", "\"\n\""}) {
    EXPECT_FALSE(is_valid(text)) << text;
  }
  EXPECT_THAT(refusal_of([] { return Object{R"({"a" 1})"}; }),
              testing::AllOf(HasSubstr("invalid_json: the body"), HasSubstr("at byte 5")));
}

TEST(Json, AFileSavedOnWindowsReadsLikeACleanOne) {
  EXPECT_EQ(validate("\xEF\xBB\xBF[1]\r\n", "it"), "[1]");
  EXPECT_EQ(Object{"\xEF\xBB\xBF{\r\n\"a\": 1\r\n}\r\n"}.integer("a"), 1);
}

TEST(Json, NestingIsAllowedUpToTheLimitAndNoFurther) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(validate(nested(128), "it", 128), nested(128));
  EXPECT_THAT(refusal_of([&] { return validate(nested(129), "it", 128).size(); }), HasSubstr("too_deep"));
  EXPECT_THAT(refusal_of([&] { return validate(nested(1'000'000), "it").size(); }), HasSubstr("too_deep"));
  EXPECT_TRUE(Object("{\"a\":" + nested(128) + "}", "it", 128).has("a"));
}

TEST(JsonObject, GettersTakeNullForAbsentAndTheLastOfTwoMembers) {
  const Object object{R"({"n":null,"s":"a","\u0073":"b\n","i":5000.0,"f":false,"l":["x"],"o":{"x":1.5}})"};
  EXPECT_TRUE(object.has("n"));
  EXPECT_EQ(object.string("n"), std::nullopt);
  EXPECT_EQ(object.string("s"), "b\n");
  EXPECT_EQ(object.integer("i"), 5000);
  EXPECT_EQ(object.boolean("f"), false);
  EXPECT_THAT(*object.strings("l"), ElementsAre("x"));
  EXPECT_EQ(object.object("o")->number("x"), 1.5);
}

TEST(JsonObject, AnErrorNamesTheMember) {
  const Object object{R"({"a":1.5,"b":11,"c":[1],"d":1e30})"};
  EXPECT_THAT(refusal_of([&] { return object.string("a"); }), HasSubstr("`a` in the body must be a string"));
  EXPECT_THAT(refusal_of([&] { return object.integer("a"); }), HasSubstr("`a`"));
  EXPECT_THAT(refusal_of([&] { return object.integer("b", 1, 10); }), HasSubstr("from 1 to 10"));
  EXPECT_THAT(refusal_of([&] { return object.strings("c"); }), HasSubstr("`c`"));
  EXPECT_THAT(refusal_of([&] { return object.integer("d"); }), HasSubstr("`d`"));
  EXPECT_THAT(refusal_of([&] { return object.required_string("e"); }), HasSubstr("`e` is missing"));
  EXPECT_THAT(refusal_of([&] { object.allow_only({"a", "b", "c"}); }), HasSubstr("unknown field `d`"));
}

TEST(JsonWriter, WritesEachKindOfValue) {
  EXPECT_EQ(Writer{}.finish(), "{}");
  EXPECT_EQ(Writer{}
                .add("text", "a\"")
                .add("raw", Raw{"1.10"})
                .add("none", std::optional<int>{})
                .add_if("left out", "")
                .add("flag", true)
                .add("nan", std::nan(""))
                .add("list", std::vector{1, 2})
                .add("inner", Writer{}.add("time", Time{}))
                .finish(),
            R"({"text":"a\"","raw":1.10,"none":null,"flag":true,"nan":null,"list":[1,2],)"
            R"("inner":{"time":"1970-01-01T00:00:00.000Z"}})");
}

}  // namespace
}  // namespace weir::json
