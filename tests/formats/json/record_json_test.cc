#include "formats/json/record_json.h"

#include <cmath>

#include <exampled/example_builder.h>
#include <exampled/limits.h>

#include "formats/example/example.h"
#include "formats/tfrecord/tfrecord.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

StatusOr<ParsedRecord> FromJson(std::string_view text, const RecordJsonOptions& options = {}) {
  return RecordFromJson(VALUE(ParseJson(text)), options);
}

std::string ToJson(const RecordView& record) {
  std::string text;
  AppendRecordJson(record, text);
  return text;
}

// What a read prints for a record that was appended as `text`.
std::string Stored(std::string_view text, const RecordJsonOptions& options = {}) {
  const ParsedRecord record = VALUE(FromJson(text, options));
  REQUIRE_OK(ValidateExample(record.example.value_or("")));
  return ToJson(record.view());
}

TEST_CASE("A record's JSON wraps a list only where its kind would be lost") {
  ExampleBuilder builder;
  builder.Int64("label", 9007199254740993).Floats("score", {0.5f, 1.f});
  builder.BytesList("text", {"NaN", "\xff"}).Int64s("none", {}).Floats("x", {NAN, -INFINITY, 2});
  const std::string example = builder.Build();
  const std::string json = ToJson({.example = example, .token = "ex1.a", .producer_token = "\xfe"});
  CHECK(json == R"({"token":"ex1.a","producer_token":{"b64":"/g=="},"features":{)"
                R"("label":[9007199254740993],"score":[0.5,1.0],"text":["NaN",{"b64":"/w=="}],)"
                R"("none":{"int64":[]},"x":{"float":["NaN","-Infinity",2.0]}}})");
  const ParsedRecord copy = VALUE(FromJson(json));
  CHECK(copy.example == example);
  CHECK(copy.token == "\xfe");
}

TEST_CASE("A repeated key shows once in JSON with its last value") {
  const std::string example =
      ExampleBuilder().Int64("b", 1).Int64("a", 2).Bytes("b", "x").Int64("c", 3).Build();
  CHECK(ToJson({.example = example}) == R"({"features":{"b":["x"],"a":[2],"c":[3]}})");
}

TEST_CASE("Records in the output form come back unchanged") {
  for (const char* json : {
           R"({"token":"t","features":{}})",
           R"({"token":"marker"})",
           R"({"features":{"no kind":[],"":[""],"token":[1],"b":{"bytes":[]}}})",
           R"({"features":{"float":[1]}})",
           R"({"features":{"a":[1]},"feature_lists":{"s":[[1.5],[],{"int64":[]}],"e":[]}})",
           R"({"features":{},"feature_lists":{"s":[["x"]]},"unknown_fields":{"b64":"GAE="}})",
           R"({"features":{},"unknown_fields":{"b64":"EgH/"}})",
       }) {
    CHECK(Stored(json) == json);
  }
}

TEST_CASE("JSON input may be flat or nested and hold bare values") {
  CHECK(Stored(R"({"n":1,"ok":true,"gone":null,"s":"x","raw":{"b64":"_w"},"mix":[1,2.5,NaN]})") ==
        R"({"features":{"n":[1],"ok":[1],"s":["x"],"raw":[{"b64":"/w=="}],)"
        R"("mix":{"float":[1.0,2.5,"NaN"]}}})");
  CHECK(Stored(R"({"a":{"b":{"c":1},"e":{}},"size":{"bytes":12},"f":{"float":[1]}})") ==
        R"({"features":{"a/b/c":[1],"size/bytes":[12],"f":[1.0]}})");
  CHECK(Stored(R"({"features":[1.0,2.0],"label":1})") ==
        R"({"features":{"features":[1.0,2.0],"label":[1]}})");
}

TEST_CASE("Only a token alone makes a marker") {
  CHECK_FALSE(VALUE(FromJson(R"({"token":"t"})")).example.has_value());
  for (const char* empty : {"{}", R"({"features":{}})", R"({"token":"t","a":null})"}) {
    CHECK(VALUE(FromJson(empty)).example == "");
  }
}

TEST_CASE("The token comes from the chosen member and is no feature") {
  const RecordJsonOptions options = {.token_field = "id"};
  CHECK(Stored(R"({"id":18446744073709551616,"token":"word"})", options) ==
        R"({"token":"18446744073709551616","features":{"token":["word"]}})");
  CHECK(VALUE(FromJson(R"({"id":"a","features":{}})", options)).token == "a");
  CHECK(VALUE(FromJson(R"({"token":"t","producer_token":"p","features":{}})")).token == "t");
  CHECK(VALUE(FromJson(R"({"token":null,"a":1})")).token.empty());
}

TEST_CASE("Whole numbers become floats in the features named for it") {
  CHECK(Stored(R"({"a":{"x":[1,2]},"n":1})", {.float_features = {"a/x"}}) ==
        R"({"features":{"a/x":[1.0,2.0],"n":[1]}})");
}

TEST_CASE("JSON that is no record is refused with the name and the cause") {
  const auto [json, message] = GENERATE(table<std::string, std::string>({
      {R"([1])", "a record is an object"},
      {R"({"a":{"x":[1,"b"]}})", R"(feature "a/x" mixes text and numbers)"},
      {R"({"x":[[1]]})", R"(feature "x" has a list inside a list)"},
      {R"({"x":[1,null]})", R"(feature "x" has null in its list)"},
      {R"({"x":[{"y":1}]})", R"(feature "x" has an object in its list)"},
      {R"({"x":9223372036854775808})", R"(feature "x" has a whole number beyond int64)"},
      {R"({"x":1e39})", R"(feature "x" has a number beyond float32)"},
      {R"({"x":{"int64":[1.5]}})", R"(feature "x" is int64 but)"},
      {R"({"x":{"float":["1"]}})", R"(feature "x" is float but)"},
      {R"({"x":{"bytes":[1]}})", R"(feature "x" needs text)"},
      {R"({"x":{"b64":"*"}})", R"(feature "x" has a "b64" that is not base64)"},
      {R"({"x":1,"x":null})", R"("x" is given twice)"},
      {R"({"features":{"a":{"x":1,"x":2}}})", R"("a/x" is given twice)"},
      {R"({"a/x":1,"a":{"x":2}})", R"("a/x" is given twice)"},
      {R"({"features":{},"label":1})", R"("label" stands beside "features")"},
      {R"({"token":1.5})", R"(the token in "token" needs text, a whole number)"},
      {R"({"features":{},"feature_lists":{"s":1}})", R"(feature list "s" needs a list)"},
      {R"({"features":{},"feature_lists":{"s":[[1,""]]}})", R"(feature list "s" mixes)"},
      {R"({"features":{},"unknown_fields":{"b64":"/w=="}})", "not in protobuf's format"},
      {R"({"features":{},"unknown_fields":{"b64":"CgA="}})", "holds features"},
  }));
  CHECK_ERROR(FromJson(json), kInvalidArgument, message);
}

TEST_CASE("Nesting cannot multiply a long name without bound") {
  std::string json = "{\"" + std::string(100'000, 'n') + "\":{";
  for (int i = 0; i < 1000; ++i) json += fmt::format("\"{}\":1,", i);
  CHECK_ERROR(FromJson(json + "\"z\":1}}"), kInvalidArgument, "names come to over 4.0 MiB");
}

TEST_CASE("Real examples pass through JSON byte for byte") {
  SKIP_UNLESS(!SharedPath("corpus").empty(), "no corpus");
  const JsonValue files = VALUE(ParseJson(ReadFile(SharedPath("corpus/expected.json"))));
  for (const JsonValue& file : files.items()) {
    if (!file.key().starts_with("tfrecord/") || file["not_examples"].AsInt() != 0) continue;
    INFO(file.key());
    Input input = VALUE(Input::Open(SharedPath("corpus/" + file.key())));
    TfRecordReader reader = VALUE(TfRecordReader::Open(std::move(input), kMaxExampleBytes));
    // This file holds another message, which parses as an Example only by dropping parts of itself.
    const bool canonical = file.key() != "tfrecord/ranking_elwc.tfrecord";
    int changed = 0;
    while (reader.Next()) {
      const std::string_view example = reader.record().data;
      const std::string json = ToJson({.example = example});
      const ParsedRecord copy = VALUE(FromJson(json));
      if (canonical ? copy.example != example : ToJson(copy.view()) != json) ++changed;
    }
    REQUIRE_OK(reader.status());
    CHECK(changed == 0);
  }
}

}  // namespace
}  // namespace exampled
