#include "formats/json/json.h"

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "formats/json/json_writer.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

TEST_CASE("JSON lookups chain and give null for what is not there") {
  const JsonValue json = VALUE(ParseJson(R"({"a":[{"b":"x\u0000y"},true],"":2})"));
  CHECK(json["a"][0]["b"].text() == std::string("x\0y", 3));
  CHECK(json["a"][1].AsBool() == true);
  CHECK(json[""].AsInt() == 2);
  CHECK(json["a"][2]["c"].is_null());
  CHECK(json["a"].Find("") == nullptr);
}

TEST_CASE("JSON integers are exact and floats are rounded once") {
  CHECK(VALUE(ParseJson("9223372036854775807")).AsInt() == INT64_MAX);
  CHECK(VALUE(ParseJson("-9223372036854775808")).AsInt() == INT64_MIN);
  CHECK_FALSE(VALUE(ParseJson("9223372036854775808")).AsInt().has_value());
  CHECK_FALSE(VALUE(ParseJson("\"1\"")).AsInt().has_value());
  // Just above the midpoint of two floats; by way of a double it would round down to 1.
  CHECK(VALUE(ParseJson("1.00000005960464477539062501")).AsFloat() == std::nextafter(1.f, 2.f));
  CHECK(VALUE(ParseJson("1e-60")).AsFloat() == 0.f);
  CHECK_FALSE(VALUE(ParseJson("-1e39")).AsFloat().has_value());
  CHECK(VALUE(ParseJson("-Infinity")).AsDouble() == -std::numeric_limits<double>::infinity());
  CHECK(std::isnan(VALUE(ParseJson("NaN")).AsFloat().value_or(0)));
}

TEST_CASE("A JSON error gives its line and column and the cause") {
  CHECK_ERROR(ParseJson("{\"é\":1,\r\n \"é\" 2}"), kInvalidArgument,
              "line 2, column 6: expected a colon");
  CHECK_ERROR(ParseJson("{'a':1}", {.line = 7, .column = 3}), kInvalidArgument,
              "line 7, column 4: JSON needs straight double quotes");
  CHECK_ERROR(ParseJson(R"({"a":[1,]})"), kInvalidArgument, "no comma before ]");
  CHECK_ERROR(ParseJson(R"({"a":None})"), kInvalidArgument, "expected a JSON value");
  CHECK_ERROR(ParseJson(R"({"a":"b)"), kInvalidArgument, "cut short");
  CHECK_ERROR(ParseJson(R"("C:\data")"), kInvalidArgument, "unknown escape");
  CHECK_ERROR(ParseJson("\"caf\xe9\""), kInvalidArgument, "not UTF-8");
  CHECK_ERROR(ParseJson(R"({"\udc00":1})"), kInvalidArgument, "not UTF-8");
  CHECK_ERROR(ParseJson(std::string("{}\0x", 4)), kInvalidArgument, "more after the end");
  CHECK_ERROR(ParseJson("NInf"), kInvalidArgument, "expected a JSON value");
}

TEST_CASE("JSON that is too deep or has too many values is refused") {
  REQUIRE_OK(ParseJson(std::string(kMaxJsonDepth, '[') + std::string(kMaxJsonDepth, ']')));
  CHECK_ERROR(ParseJson(std::string(100'000, '[')), kInvalidArgument, "more than 64 deep");
  std::string many = "[";
  for (size_t i = 0; i < kMaxJsonValues; ++i) many += "0,";
  CHECK_ERROR(ParseJson(many + "0]"), kInvalidArgument, "more than 262,144 values");
}

TEST_CASE("Written JSON shows floats as floats and escapes every control character") {
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Key("n").BeginArray().Int(INT64_MIN).Uint(UINT64_MAX).Bool(true).Null();
  json.EndArray().Key("f").BeginArray().Float(1).Float(0.1f).Float(-0.f).Double(1e100);
  json.Float(NAN).Double(-INFINITY).EndArray();
  json.Key("\x1b").Bytes("é\"\\\n\x7f\xc2\x9b£").Key("raw").Bytes("\xff");
  json.Key("path").String("a\xff").Key("none").BeginObject().EndObject().EndObject();
  CHECK(text == R"({"n":[-9223372036854775808,18446744073709551615,true,null],)"
                R"("f":[1.0,0.1,-0.0,1e+100,"NaN","-Infinity"],)"
                R"("\u001b":"é\"\\\n\u007f\u009b£","raw":{"b64":"/w=="},)"
                R"("path":"a\\xff","none":{}})");
}

TEST_CASE("Any finite float reads back from JSON with the same bits") {
  std::mt19937 random(7);
  for (int i = 0; i < 20'000; ++i) {
    const auto bits = static_cast<uint32_t>(random());
    if (!std::isfinite(std::bit_cast<float>(bits))) continue;
    std::string text;
    JsonWriter(text).Float(std::bit_cast<float>(bits));
    REQUIRE(std::bit_cast<uint32_t>(VALUE(ParseJson(text)).AsFloat().value_or(NAN)) == bits);
  }
}

}  // namespace
}  // namespace exampled
