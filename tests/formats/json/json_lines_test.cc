#include "formats/json/json_lines.h"

#include <algorithm>
#include <vector>

#include "formats/tfrecord/tfrecord.h"
#include "tests/formats/io/streams.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

// "LINE:VALUE" for each document's member "a", "LINE:!" for a problem, and any error at the end.
std::string Summary(Input input) {
  JsonLinesReader reader = VALUE(JsonLinesReader::Open(std::move(input)));
  std::string summary;
  while (reader.Next()) {
    const JsonDocument& document = reader.document();
    summary += fmt::format("{}{}:{}", summary.empty() ? "" : " ", document.line,
                           document.problem.ok() ? document.value["a"].text() : "!");
  }
  CHECK_FALSE(reader.Next());
  return reader.status().ok() ? summary : fmt::format("{} {}", summary, Message(reader.status()));
}

// Also checks that it makes no difference how the bytes arrive.
std::string Summary(const std::string& file) {
  std::string summary = Summary(Input::FromBytes(file));
  CHECK(Summary(Trickle(file)) == summary);
  CHECK(Summary(Input::FromBytes(Compress(file, Compression::kGzip))) == summary);
  return summary;
}

Status FirstProblem(std::string_view file) {
  ASSIGN_OR_RETURN(auto reader, JsonLinesReader::Open(Input::FromBytes(file)));
  while (reader.Next()) RETURN_IF_ERROR(reader.document().problem);
  return reader.status();
}

std::string Utf16(std::u16string_view text, std::endian order) {
  std::string bytes(reinterpret_cast<const char*>(text.data()), 2 * text.size());
  for (size_t i = 0; order == std::endian::big && i < bytes.size(); i += 2) {
    std::swap(bytes[i], bytes[i + 1]);
  }
  return bytes;
}

TEST_CASE("JSON Lines read the same with any line ending and with byte-order marks") {
  CHECK(Summary("{\"a\":1}\n{\"a\":2}\n") == "1:1 2:2");
  CHECK(Summary("\xef\xbb\xbf{\"a\":1}\r\n\xef\xbb\xbf{\"a\":2}") == "1:1 2:2");
  CHECK(Summary("{\"a\":1}\r{\"a\":2}\r") == "1:1 2:2");
  CHECK(Summary("\n  {\"a\":1} \n\t\n{\"a\":2},\n\n") == "2:1 4:2");
  CHECK(Summary(R"({"a":"}\"{\\"}{"a":2})") == R"(1:}"{\ 1:2)");
  CHECK(Summary("").empty());
  CHECK(Summary("\n").empty());
}

TEST_CASE("JSON Lines in UTF-16 read as in UTF-8") {
  const std::endian order = GENERATE(std::endian::little, std::endian::big);
  CHECK(Summary(Utf16(u"\ufeff{\"a\":\"é😀\"}\r\n{\"a\":2}", order)) == "1:é😀 2:2");
  CHECK(Summary(Utf16(u"{\"a\":\"\xd800\"}\n{\"a\":2}", order)) == "1:! 2:2");
  CHECK_THAT(Summary(Utf16(u"\ufeff{\"a\":1}\n", order) + "x"), Contains("half a character"));
}

TEST_CASE("JSON Lines in UTF-32 read as in UTF-8") {
  const std::u32string text = U"\ufeff{\"a\":\"é😀\"}\r\n{\"a\":2}";
  std::string bytes(reinterpret_cast<const char*>(text.data()), 4 * text.size());
  CHECK(Summary(bytes) == "1:é😀 2:2");
  for (auto unit = bytes.begin(); unit != bytes.end(); unit += 4) std::reverse(unit, unit + 4);
  CHECK(Summary(bytes) == "1:é😀 2:2");
}

TEST_CASE("A top-level list and pretty-printed objects give a document each") {
  CHECK(Summary(R"([{"a":"],"},{"a":2,"b":[1,2]}])") == "1:], 1:2");
  CHECK(Summary("[\n  {\n    \"a\": 1\n  },\n  {\n    \"a\": 2\n  }\n]\n[]\n") == "2:1 5:2");
  CHECK(Summary("{\n  \"a\": 1,\n  \"b\": [\n    {}\n  ]\n}\n{\n  \"a\": 2\n}") == "1:1 7:2");
  CHECK(Summary("{\n\"a\": 1,\n\"b\": [\n{},\n{}\n]\n}\n{\"a\":2}") == "1:1 8:2");
}

TEST_CASE("A line that is cut anywhere costs that line alone") {
  const std::string line = R"({"a":"x\"y","b":[1,{"b64":""}],"c":{"d":null}})";
  for (size_t size = 1; size < line.size(); ++size) {
    const std::string cut = line.substr(0, size) + "\n";
    CHECK(Summary(fmt::format("{0}{{\"a\":2}}\n{0}{{\"a\":4}}\n{0}", cut)) ==
          "1:! 2:2 3:! 4:4 5:!");
  }
}

TEST_CASE("No part of a bad JSON document is taken for a good one") {
  CHECK(Summary("{\"a\":1},\"b\":2}\nnoise {\"a\":2}\n{\"a\":3}\n[INFO\n{\"a\":5}") ==
        "1:! 2:! 3:3 4:! 5:5");
  CHECK(Summary("{\n \"a\": \"x,\n \"b\": [\n  {}\n ]\n}\n{\n \"a\": 2\n}") == "1:! 7:2");
  CHECK(Summary(R"([{"a":1},{"a":oops},{"a":3}])") == "1:1 1:! 1:3");
}

TEST_CASE("A broken top-level list is an error and not an end") {
  CHECK(Summary("[{\"a\":1},\n{\"a\":2}") ==
        "1:1 2:2 input: line 2: the file ends before its list is closed with ]");
  CHECK_THAT(Summary("[{\"a\":\"x},\n{\"a\":2}]"), Contains("1:! input: line 1 lacks a closing"));
}

TEST_CASE("A JSON problem names its place in the file or what the file seems to be") {
  CHECK_ERROR(FirstProblem("{}\n\n  {\"a\" 1}\n"), kInvalidArgument, "input: line 3, column 8: ");
  CHECK_ERROR(FirstProblem("{\"a\":1\n{}"), kInvalidArgument, "line 1, column 7: the JSON is cut");
  CHECK_ERROR(FirstProblem("a,b\n1,2\n"), kInvalidArgument,
              "line 1 is not JSON: it seems to be CSV");
  CHECK_ERROR(FirstProblem("# clicks\n{}"), kInvalidArgument, "JSON has no comments");
  CHECK_ERROR(FirstProblem("```json\n{}\n```"), kInvalidArgument, "Markdown code fence");
  for (const size_t size : {3, int{'{'}, 35'615}) {
    std::string file;
    AppendTfRecord(std::string(size, 'x'), file);
    CHECK_ERROR(FirstProblem(file), kInvalidArgument, "seems to be a TFRecord file");
  }
}

TEST_CASE("A JSON line from a pipe is delivered when its line break arrives") {
  Pipe pipe;
  pipe.Send("{}\n");
  JsonLinesReader reader = VALUE(JsonLinesReader::Open(pipe.TakeInput()));
  REQUIRE(reader.Next());
  pipe.Send("{\"a\":2}\r");
  REQUIRE(reader.Next());
  CHECK(reader.document().value["a"].AsInt() == 2);
  CHECK(reader.Location() == "pipe: line 2");
}

TEST_CASE("A bad JSON line on a pipe delays neither its own report nor the next line") {
  Pipe pipe;
  pipe.Send("{\"a\":oops}\n");
  JsonLinesReader reader = VALUE(JsonLinesReader::Open(pipe.TakeInput()));
  REQUIRE(reader.Next());
  CHECK_ERROR(reader.document().problem, kInvalidArgument, "line 1, column 6");
  pipe.Send("{\"a\":[\n{\"a\":3}\n");
  REQUIRE(reader.Next());
  CHECK_ERROR(reader.document().problem, kInvalidArgument, "cut short");
  REQUIRE(reader.Next());
  CHECK(reader.document().value["a"].AsInt() == 3);
}

TEST_CASE("A huge JSON line is refused before its end is read and can be skipped") {
  const std::string text(4 * kMaxJsonDocumentBytes, 'x');
  const std::string file = Compress("{\"a\":\"" + text + "\"}\n{\"a\":2}", Compression::kGzip);
  JsonLinesReader reader = VALUE(JsonLinesReader::Open(Input::FromBytes(file)));
  REQUIRE(reader.Next());
  CHECK_ERROR(reader.document().problem, kInvalidArgument, "line 1 is too long");
  CHECK(reader.input().offset() + reader.input().buffered().size() <= 2 * kMaxJsonDocumentBytes);
  REQUIRE(reader.Next());
  CHECK(reader.document().value["a"].AsInt() == 2);
}

TEST_CASE("A top-level list on one line may be longer than any document") {
  const std::string element = R"({"a":")" + std::string(kMaxJsonDocumentBytes - 8, 'x') + "\"}";
  REQUIRE_OK(FirstProblem("[" + element + "," + element + "]"));
}

TEST_CASE("An element of a top-level list that is one byte too long is skipped alone") {
  const std::string element = R"({"a":")" + std::string(kMaxJsonDocumentBytes - 7, ']') + "\"}";
  CHECK(Summary(Input::FromBytes("[" + element + ",\n{\"a\":2}]")) == "1:! 2:2");
}

}  // namespace
}  // namespace exampled
