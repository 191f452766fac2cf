#include "schema/schema.hpp"

#include <gmock/gmock.h>

#include "base/problem.hpp"

namespace weir {
namespace {

std::string why(std::string_view schema, std::string_view input) {
  return Schema{schema}.violation(input).value_or("fits");
}

TEST(Schema, EachKeywordPassesOneInputAndRefusesAnother) {
  struct Case {
    std::string_view schema, good, bad, reason;
  };
  const std::initializer_list<Case> cases{
      {R"({"type":"integer"})", "1.0", "1.5", R"(it must be of type "integer")"},
      {R"({"type":"integer"})", "123456789012345678901234567890", R"("1")", "type"},
      {R"({"type":["boolean","null"]})", "true", "0", "type"},
      {R"({"enum":[1,"a"]})", "1.0", "2", R"(one of [1,"a"])"},
      {R"({"const":{"a":1}})", R"({"a":1})", R"({"a":2})", "must be"},
      {R"({"minimum":0,"exclusiveMaximum":5})", "0", "5", "below 5"},
      {R"({"maximum":5,"exclusiveMinimum":0})", "5", "0", "above 0"},
      {R"({"multipleOf":0.1})", "0.3", "0.35", "multiple"},
      {R"({"maxLength":2})", R"("中文")", R"("abc")", "at most 2 characters"},
      {R"({"pattern":"^a+$"})", R"("aa")", R"("ab")", "match"},
      {R"({"prefixItems":[{"type":"string"}],"items":{"type":"number"}})", R"(["a",1])", R"(["a","b"])",
       "/1 must"},
      {R"({"items":[{"type":"string"}],"additionalItems":false})", R"(["a"])", R"(["a",1])",
       "/1 is not allowed"},
      {R"({"minItems":1})", "[0]", "[]", "at least 1 items"},
      {R"({"uniqueItems":true})", "[1,2]", "[1,2,1]", "repeat"},
      {R"({"contains":{"const":1}})", "[0,1]", "[0]", "contains"},
      {R"({"properties":{"a":{"required":["b"]}}})", R"({"a":{"b":1}})", R"({"a":{}})", "/a/b is missing"},
      {R"({"patternProperties":{"^x":true},"additionalProperties":false})", R"({"x1":1})", R"({"y":1})",
       "/y is not"},
      {R"({"propertyNames":{"maxLength":1}})", R"({"a":1})", R"({"ab":1})", "/ab must"},
      {R"({"dependentRequired":{"a":["b"]}})", R"({"b":1})", R"({"a":1})", "/b is missing"},
      {R"({"$defs":{"n":{"minimum":1}},"$ref":"#/$defs/n","maximum":3})", "2", "0", "at least 1"},
      {R"({"items":{"$ref":"#"},"type":"array"})", "[[[]]]", "[[1]]", "/0/0 must"},
      {R"({"allOf":[{"minimum":1},{"maximum":2}]})", "1", "3", "at most 2"},
      {R"({"anyOf":[{"const":1},{"const":2}]})", "2", "3", "anyOf"},
      {R"({"oneOf":[{"minimum":1},{"minimum":2}]})", "1", "2", "oneOf"},
      {R"({"not":{"type":"null"}})", "1", "null", "not"},
      {R"({"if":{"minimum":10},"then":{"multipleOf":2},"else":{"const":1}})", "12", "2", "must be 1"},
  };
  for (const Case& each : cases) {
    EXPECT_EQ(why(each.schema, each.good), "fits") << each.schema;
    EXPECT_THAT(why(each.schema, each.bad), testing::HasSubstr(std::string{each.reason})) << each.schema;
  }
}

TEST(Schema, WhatItCannotCheckNeverRefusesAnInput) {
  for (const std::string_view schema : {
           R"({"format":"email","x-unknown":1})",
           R"({"not":{"format":"email"}})",
           R"({"oneOf":[{"format":"email"},{"format":"uri"}]})",
           R"({"if":{"format":"email"},"then":false})",
           R"json({"pattern":"(?=lookahead)"})json",
           R"({"$ref":"other.json"})",
           R"({"$ref":"#"})",
       }) {
    EXPECT_EQ(why(schema, R"("text")"), "fits") << schema;
  }
}

TEST(Schema, APatternCannotOverflowTheStack) {
  EXPECT_THAT(why(R"({"pattern":"^(a|aa)*$"})", '"' + std::string(1'000'000, 'a') + "b\""),
              testing::HasSubstr("match"));
}

TEST(Schema, AnInputCannotTakeUnboundedStack) {
  EXPECT_THAT(why(R"({"items":{"$ref":"#"}})", std::string(1000, '[') + std::string(1000, ']')),
              testing::HasSubstr("deeply"));
}

TEST(Schema, AMistakenSchemaIsRefusedWithThePlace) {
  EXPECT_THAT([] { Schema{R"({"properties":{"a":{"type":"objekt"}}})"}; },
              testing::ThrowsMessage<Problem>(testing::HasSubstr("/properties/a/type")));
  EXPECT_THROW(Schema{R"({"items":3})"}, Problem);
}

}  // namespace
}  // namespace weir
