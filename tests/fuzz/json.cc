// JSON Lines, as records and as a trainer's events.
#include <exampled/limits.h>

#include "formats/events/event.h"
#include "formats/events/event_json.h"
#include "formats/example/example.h"
#include "formats/json/json_lines.h"
#include "formats/json/json_writer.h"
#include "formats/json/record_json.h"
#include "tests/fuzz/example_checks.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

// The same for equal values only.
std::string Spelling(const JsonValue& value) {
  std::string text;
  JsonWriter json(text);
  json.BeginArray().Int(static_cast<int>(value.kind())).String(value.key()).String(value.text());
  for (const JsonValue& item : value.items()) text += Spelling(item);
  return text + ']';
}

void CheckRecord(const JsonValue& json) {
  const StatusOr<ParsedRecord> record = RecordFromJson(json);
  if (!Accepted(record.status())) return;
  const std::string example = record->example.value_or("");
  if (example.size() > kMaxExampleBytes) return;
  ExpectOk(ValidateExample(example));
  // With neither part it is refused later, and has no JSON of its own.
  if (record->example || !record->token.empty()) CheckJsonRoundTrip(record->view());
}

void CheckEvent(const JsonValue& json) {
  const StatusOr<tf::Event> event = EventFromJson(json);
  if (!Accepted(event.status()) || !event->has_summary()) return;
  tf::Event again;
  EXPECT(ParseEvent(event->SerializeAsString(), again));
  for (const tf::Summary::Value& value : again.summary().value()) {
    ExpectOk(CheckTag(value.tag()));
    double counted = 0;
    for (const double count : value.histo().bucket()) counted += count;
    EXPECT(counted == value.histo().num());
  }
}

struct Reading {
  bool operator==(const Reading&) const = default;

  Strings documents;  // Empty for a bad one.
  bool whole = false;
};

Reading Read(Input input, bool convert) {
  StatusOr<JsonLinesReader> reader = JsonLinesReader::Open(std::move(input));
  if (!Accepted(reader.status())) return {};
  Reading reading;
  for (uint64_t line = 1; reader->Next(); line = reader->document().line) {
    const JsonDocument& document = reader->document();
    EXPECT(document.line >= line);
    reading.documents.push_back(Accepted(document.problem) ? Spelling(document.value) : "");
    if (!convert || !document.problem.ok()) continue;
    CheckRecord(document.value);
    CheckEvent(document.value);
  }
  reading.whole = Accepted(reader->status());
  return reading;
}

void Check(std::string_view input) {
  const Reading reading = Read(Input::FromBytes(input), true);
  // A file's kind is guessed from as much as has arrived, which may be too little.
  const Reading in_steps = Read(InSteps(input, 1 + input.size() % 7), false);
  if (reading != Reading{} && in_steps != Reading{}) EXPECT(reading == in_steps);

  // Where the whole input is one list, streaming it gives the items that parsing it whole does.
  const StatusOr<JsonValue> whole = ParseJson(input);
  if (!Accepted(whole.status())) return;
  Reading expected = {.whole = true};
  if (whole->is_array()) {
    for (const JsonValue& item : whole->items()) expected.documents.push_back(Spelling(item));
    EXPECT(reading == expected);
  } else if (whole->is_object() && input.find_first_of("\r\n") == std::string_view::npos) {
    expected.documents.push_back(Spelling(*whole));
    EXPECT(reading == expected);
  }
}

Strings Seeds() {
  Strings seeds = {
      R"({"token":7,"a":true,"b":{"c":[1.5,-2e-3],"d":null},"e":"\u00e9\ud83d\ude00"})",
      R"({"token":"ex1.A","producer_token":{"b64":"/w=="},"x":{"float":["NaN",Infinity]}})",
      R"({"step":3,"wall_time":1.5,"scalars":{"a":{"b":0.5}},"text":{"t":"hi"}})",
      R"([{"a":"\"},{\\"},"]\""])",
      R"({"step":1.0,"histograms":{"h":[[1,2],null,-1e308,1e308]}})",
      "[{\"a\":1},\r\n {\"token\":\"marker\"}, 3]",
      "\xef\xbb\xbf{\n  \"a\": [\n    1\n  ]\n}\n{\"a\":2}\nlabel,text\n",
      std::string("\xff\xfe{\0\"\0\x3d\xd8\x00\xde\"\0:\0001\0}\0", 18),
      std::string(64, '[') + std::string(64, ']')};
  for (const std::string& example : SampleExamples()) {
    AppendRecordJson({.example = example, .token = "t"}, seeds.emplace_back());
  }
  return seeds;
}

}  // namespace

const Target kJson = {Check, Seeds,
                      R"("features": "feature_lists": "unknown_fields": {"b64":""} {"int64":[]} )"
                      R"({"bytes":[]} null true -Infinity NaN \u0000 \ud800 e-2147483648 )"
                      "9223372036854775808 3.4028235e38 \x1f\x8b\x08"};

}  // namespace exampled::fuzz
