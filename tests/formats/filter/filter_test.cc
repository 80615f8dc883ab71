#include "formats/filter/filter.h"

#include <cmath>
#include <limits>

#include <exampled/example_builder.h>

#include "formats/example/example.h"
#include "formats/filter/bucket.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

using Texts = std::vector<std::string>;

void CheckMatches(const ExampleBuilder& example, const Texts& holding, const Texts& failing) {
  for (const Texts* filters : {&holding, &failing}) {
    for (const std::string& text : *filters) {
      CAPTURE(text);
      CHECK(VALUE(Filter::Parse(text)).Matches(example.Build(), 0) == (filters == &holding));
    }
  }
}

std::optional<uint64_t> HashOf(const ExampleBuilder& example) {
  return HashFeature(FindFeature(example.Build(), "k").value());
}

}  // namespace

TEST_CASE("A comparison holds if any value of the list satisfies it") {
  CheckMatches(ExampleBuilder().Int64s("x", {2, 5}),
               {"x == 5", "x != 5", "x < 3", "x <= 2", "x > 4", "x >= 5", "x in (9, 5, -1)",
                "x not in (2, 3)", "x < 3 and x > 4"},
               {"x == 3", "x < 2", "x <= 1", "x > 5", "x >= 6", "x in (1, 3, 6)", "x not in (5, 2)",
                "not x == 5"});
}

TEST_CASE("Every comparison fails on a feature that is missing or empty or of another kind") {
  CheckMatches(
      ExampleBuilder().Int64s("empty", {}).Bytes("text", "1").Int64("number", 1),
      {"not gone == 1", "has(empty)", "not has(gone)"},
      {"gone != 1", "gone not in (1)", "empty != 1", "text == 1", "text != 1", "number == '1'",
       "number not in ('2')", "bucket(gone, 2) >= 0", "bucket(empty, 2) >= 0"});
}

TEST_CASE("Not binds tighter than and which binds tighter than or") {
  CheckMatches(
      ExampleBuilder().Int64("t", 1),
      {"has(t) or has(f) and has(f)", "not has(t) or has(t)", "NOT not has(t)"},
      {"(has(t) or has(f)) and has(f)", "not has(f) and has(f)", "not (has(f) or has(t))"});
}

TEST_CASE("Integers compare exactly with any literal") {
  using Limits = std::numeric_limits<int64_t>;
  CheckMatches(
      ExampleBuilder().Int64("id", 9007199254740993).Int64("n", -1).Int64("on", 1),
      {"id == 9007199254740993", "id == 9.007199254740993e15", "id > 9007199254740992.5",
       "n > -1.5", "n < -0.5", "n == -1.0", "n != -1.5", "n in (-1.5, -1, -0.5)", "on == true",
       "on > 1e-999"},
      {"id == 9007199254740992", "id >= 9007199254740993.01", "n in (-1.5, -0.5)", "on == false"});
  CheckMatches(ExampleBuilder().Int64("max", Limits::max()).Int64("min", Limits::min()),
               {"max == 9223372036854775807", "max < 9223372036854775808", "max < 1e99",
                "min == -9223372036854775808", "min > -9223372036854775809", "min > -inf"},
               {"max == 9223372036854775808", "max == inf", "min <= -9223372036854775808.5"});
}

TEST_CASE("Floats compare with the literal rounded to float32") {
  CheckMatches(ExampleBuilder()
                   .Float("x", 0.1f)
                   .Float("big", 16777216)
                   .Float("zero", -0.f)
                   .Float("tiny", 1e-45f),
               {"x == 0.1", "x <= .1", "x < 1", "x in (0.3, 0.2, 0.1, -4)", "big == 16777217",
                "zero == 0", "zero == 1e-99", "tiny == 1e-45", "big < 1e99"},
               {"x > 0.1", "x == 0.1000001", "zero < 0"});
  CheckMatches(ExampleBuilder().Float("nan", NAN).Float("top", INFINITY),
               {"nan != 0", "nan not in (0, 1)", "top == inf", "top > 3e38"},
               {"nan == 0", "nan <= inf", "nan >= -inf", "nan in (0, 1)"});
}

TEST_CASE("Text compares byte by byte and may hold escapes") {
  CheckMatches(ExampleBuilder().Bytes("lang", "en").Bytes("raw", std::string("\xff\0\"\n\\", 5)),
               {"lang == 'en'", "lang > \"e\"", "lang < 'é'", "lang in ('fr', 'de', 'en')",
                R"(raw == "\xFF\x00\"\n\\")"},
               {"lang == 'EN'", "lang == ''", "raw < 'z'"});
}

TEST_CASE("Keys may hold slashes and accents and in quotes anything") {
  ExampleBuilder example;
  for (const char* key :
       {"image/size.x", "größe", "a-b", "2d", "two words", "in", "7", "has", ""}) {
    example.Int64(key, 1);
  }
  CheckMatches(example,
               {"image/size.x==1", "größe == 1", "a-b>-1", "2d == 1", "'two words' == 1",
                "has(\"two words\")", "'in' in (1)", "bucket('7', 1) == 0", "has == 1", "has('')"},
               {"has(image)", "has(Größe)"});
}

TEST_CASE("A filter sees the last feature of a repeated key and nothing of the record before") {
  Filter filter = VALUE(Filter::Parse("x == 1"));
  CHECK_FALSE(filter.Matches(ExampleBuilder().Int64("x", 1).Int64("x", 2).Build(), 0));
  CHECK(filter.Matches(ExampleBuilder().Bytes("x", "a").Int64("x", 1).Build(), 1));
  CHECK_FALSE(filter.Matches("", 2));
  CHECK(filter.TakeWarnings(true).empty());
}

TEST_CASE("The bucket hashes never change") {
  CHECK(HashPosition(0) == 0xa706dd2f4d197e6fu);
  CHECK(HashPosition(1'000'000) == 0x3dabd5daecb15710u);
  CHECK(HashOf(ExampleBuilder().Int64s("k", {42, -1})) == 0x07bfc2543c5dca7fu);
  CHECK(HashOf(ExampleBuilder().Floats("k", {0.5f, -0.f, -NAN})) == 0xea0af9432dc7fde9u);
  CHECK(HashOf(ExampleBuilder().BytesList("k", {"", "8 bytes!", "user-123456"})) ==
        0xf0c44c4dc4308ea8u);
  CheckMatches(ExampleBuilder().Bytes("user", "ada"),
               {"bucket(user, 1000) == 701", "bucket(1000) == 55"}, {});
}

TEST_CASE("Buckets split records into disjoint parts of the asked sizes") {
  const std::string subject = GENERATE("bucket(100)", "bucket(user, 100)", "bucket(ids, 100)");
  Filter training = VALUE(Filter::Parse(subject + " < 90"));
  Filter held_out = VALUE(Filter::Parse(subject + " >= 90"));
  CHECK(training.reads_examples() == (subject != "bucket(100)"));
  int held = 0;
  int in_one_part = 0;
  for (int i = 0; i < 10'000; ++i) {
    const std::string example =
        ExampleBuilder().Bytes("user", std::to_string(i)).Int64s("ids", {i * 100, 7}).Build();
    held += held_out.Matches(example, i);
    in_one_part += training.Matches(example, i) != held_out.Matches(example, i);
  }
  CHECK(in_one_part == 10'000);
  CHECK(held == Approx(1000).margin(100));
}

TEST_CASE("A literal of the wrong kind is reported once even if its test was never reached") {
  Filter filter = VALUE(Filter::Parse("label == '3' and lang == 1 and bucket(lang, 2) == 0"));
  filter.Matches(ExampleBuilder().Int64("label", 3).Bytes("lang", "en").Build(), 0);
  CHECK(filter.TakeWarnings(false) ==
        Texts{"the filter compares feature \"label\" with text, which never matches its int64 "
              "values; write the literal without quotes",
              "the filter compares feature \"lang\" with a number, which never matches its bytes "
              "values; write the literal in quotes"});
  CHECK(filter.TakeWarnings(true).empty());
}

TEST_CASE("A feature that no record has is reported when a scan of some records has finished") {
  Filter filter = VALUE(Filter::Parse("lable == 3 or has(rare)"));
  CHECK(filter.TakeWarnings(true).empty());
  filter.Matches(ExampleBuilder().Int64("rare", 3).Build(), 0);
  filter.Matches(ExampleBuilder().Int64("label", 3).Build(), 1);
  CHECK(filter.TakeWarnings(false).empty());
  CHECK(filter.TakeWarnings(true) ==
        Texts{"the filter names feature \"lable\", which is missing from the 2 records read"});
  CHECK(filter.TakeWarnings(true).empty());
}

}  // namespace exampled
