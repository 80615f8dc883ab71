#include <algorithm>

#include <absl/strings/str_replace.h>

#include "tests/formats/table/tables.h"

namespace exampled {
namespace {

// Returns the values of a column "v" with these cells, as in "[1] - [2] ", where "-" is a missing
// one.
TableOutcome ReadColumn(const std::vector<std::string>& cells,
                        const ColumnSettings& settings = {}) {
  std::string text = "k,v\n";
  for (const std::string& cell : cells) text += "x," + cell + "\n";
  TableOutcome outcome = ReadTable(text, {.header_line = 1}, settings);
  outcome.rows = absl::StrReplaceAll(
      outcome.rows, {{R"({"k":["x"]})", "-"}, {R"({"k":["x"],"v":)", ""}, {"} ", " "}});
  return outcome;
}

Schema SchemaOf(std::string_view text) { return VALUE(ParseSchema(text)); }

}  // namespace

TEST_CASE("A column gets the one kind that keeps all of its values") {
  const auto [cells, values] = GENERATE(table<std::vector<std::string>, std::string>({
      {{"18", "18.7"}, "[18.0] [18.7] "},
      {{"1", "NA", "-2", "NaN", "?"}, "[1] - [-2] - - "},
      {{"1.0", "2.0"}, "[1.0] [2.0] "},
      {{"20240229.0", "", "7.0"}, "[20240229] - [7] "},
      {{"9223372036854775807", "-9223372036854775808"},
       "[9223372036854775807] [-9223372036854775808] "},
      {{"9223372036854775808", "1"}, R"(["9223372036854775808"] ["1"] )"},
      {{"007", "12", "NA"}, R"(["007"] ["12"] ["NA"] )"},
      {{"07.5", "08"}, "[7.5] [8.0] "},
      {{"+4915112345678"}, R"(["+4915112345678"] )"},
      {{"TRUE", "false"}, "[1] [0] "},
      {{"\u22121.5", "6.02e23", ".5"}, "[-1.5] [6.02e+23] [0.5] "},
      {{"-inf", "nan"}, R"({"float":["-Infinity"]} {"float":["NaN"]} )"},
      {{"DE", "NA"}, R"(["DE"] ["NA"] )"},
      {{"2026-03-01"}, R"(["2026-03-01"] )"},
  }));
  const TableOutcome outcome = ReadColumn(cells);
  REQUIRE_OK(outcome.status);
  CHECK(outcome.rows == values);
  CHECK(outcome.notes.empty());
}

TEST_CASE("A column warns once where no kind keeps its values") {
  const auto [cells, note] = GENERATE(table<std::vector<std::string>, std::string>({
      {{"1767225600.5", "1767225601.5"},
       R"(f: line 2: feature "v" has a number that float32 cannot hold)"},
      {{"0.5", "16777217"}, "line 3"},
      {{"1e39"}, "v=bytes"},
      {{"12 kg", "3.5 kg"}, "stored as text"},
      {{"NA", "NA"}, "left out"},
  }));
  const TableOutcome outcome = ReadColumn(cells);
  REQUIRE_OK(outcome.status);
  CHECK_THAT(outcome.notes, Contains(note));
  CHECK(std::ranges::count(outcome.notes, '\n') == 1);
}

TEST_CASE("A few words among numbers stop the import unless they are settled") {
  const std::vector<std::string> cells = {"1", "2", "#DIV/0!"};
  CHECK_ERROR(ReadColumn(cells).status, kInvalidArgument,
              R"(f: line 4 has "#DIV/0!" in column "v")");
  CHECK(ReadColumn(cells, {.skip_invalid = true}).rows == "[1] [2] skipped ");
  CHECK(ReadColumn(cells, {.types = {{"v", ColumnKind::kBytes}}}).rows ==
        R"(["1"] ["2"] ["#DIV/0!"] )");
}

TEST_CASE("The schema comes before a type and that before the records already there") {
  ColumnSettings settings{.stored_kinds = {{"v", FeatureKind::kFloat}}};
  CHECK(ReadColumn({"08"}, settings).rows == "[8.0] ");
  CHECK_THAT(ReadColumn({"08"}, settings).notes, Contains("v=bytes"));
  settings.types = {{"v", ColumnKind::kInt}};
  CHECK(ReadColumn({"08"}, settings).rows == "[8] ");
  CHECK_ERROR(ReadColumn({"1", "1.5"}, settings).status, kInvalidArgument,
              R"(line 3 has "1.5" in column "v", which is int as --type says)");
  settings.schema =
      SchemaOf("feature_map { key: 'v' value { var_len_feature { dtype: DT_STRING } } }");
  CHECK_ERROR(ReadColumn({"08"}, settings).status, kInvalidArgument,
              "the collection's schema makes bytes");
  settings.types = {{"w", ColumnKind::kInt}};
  CHECK_ERROR(ReadColumn({"08"}, settings).status, kInvalidArgument,
              R"(--type names "w", but the columns are "k", "v")");
}

TEST_CASE("Times become Unix milliseconds") {
  const ColumnSettings time{.types = {{"v", ColumnKind::kTime}}};
  const std::string text =
      GENERATE("2026-01-01 00:00:00.25", "2026-01-01T00:00:00.250Z", "2026-01-01T01:00:00.25+01:00",
               "2026/01/01 00:00:00.25 UTC", "1767225600.25", "1767225600250");
  CHECK(ReadColumn({text, "2026-01-01", "NA"}, time).rows == "[1767225600250] [1767225600000] - ");
  for (const std::string other : {"01/02/2026", "20260102", "202601021405", "20260102140500"})
    CHECK_ERROR(ReadColumn({other}, time).status, kInvalidArgument, "needs a time like");
}

TEST_CASE("Numbers are encoded as the arrays that the schema declares") {
  const auto array = [](std::string_view type) {
    return ColumnSettings{.schema = SchemaOf(fmt::format(
                              "feature_map {{ key: 'v' value {{ array {{ {} }} }} }}", type))};
  };
  const auto [type, json, bytes] = GENERATE(table<std::string, std::string, std::string>({
      {"dtype: DT_DOUBLE", "1767225600.5", "AAAgQG5V2kE="},
      {"dtype: DT_UINT64", "18446744073709551615", "//////////8="},
      {"dtype: DT_HALF shape { dim { size: 3 } }", "[1,65504,-6e-8]", "ADz/ewGA"},
      {"dtype: DT_INT8 shape { dim { size: 2 } dim { size: 1 } }", "[[-128],[127]]", "gH8="},
  }));
  CHECK(RowsOf(R"({"v":)" + json + "}", {}, array(type)) ==
        R"({"v":[{"b64":")" + bytes + R"("}]} )");
  CHECK_ERROR(ReadTable(R"({"v":128})", {}, array("dtype: DT_INT8")).status, kInvalidArgument,
              "which is int8[]");
  CHECK_ERROR(ReadTable(R"({"v":[1,2]})", {}, array("dtype: DT_INT8")).status, kInvalidArgument,
              "has 2 values");
  CHECK_ERROR(ReadTable(R"({"v":[[1],[2]]})", {},
                        array("dtype: DT_INT8 shape { dim { size: 1 } dim { size: 2 } }"))
                  .status,
              kInvalidArgument, "lists of the shape [2, 1]");
  CHECK_THAT(ReadTable(R"({"v":1700000001})", {}, array("dtype: DT_FLOAT")).notes,
             Contains("float32 cannot hold"));
}

TEST_CASE("Nested JSON is flattened with one kind for each column") {
  const auto [text, rows] = GENERATE(table<std::string, std::string>({
      {R"({"g":4} {"g":4.5,"h":null})", R"({"g":[4.0]} {"g":[4.5]} )"},
      {R"([{"g":"4"},{"g":"NA"},{"g":""}])", R"({"g":["4"]} {"g":["NA"]} {"g":[""]} )"},
      {R"({"box":[{"at":[1,2],"is":"a"},{"at":[3,4],"is":"b"}]})",
       R"({"box/at":[1,2,3,4],"box/is":["a","b"]} )"},
      {R"({"p":[{"n":1},{}],"q":[[1,2],[3,4]]})",
       R"({"p/n":{"float":[1.0,"NaN"]},"q":[1,2,3,4]} )"},
      {R"({"t":[]} {"t":["a"]})", R"({"t":{"bytes":[]}} {"t":["a"]} )"},
      {R"({"token":"go"} {"token":"go"})", R"({"token":["go"]} {"token":["go"]} )"},
      {R"({"token":"t","features":{"n":[1]}})", R"({"token":"t","features":{"n":[1]}} )"},
      {R"({"features":{"n":1}} {"features":{"n":1.5}})", R"({"n":[1.0]} {"n":[1.5]} )"},
      {R"({"r":[[1],[2,3]]} {"r":[[4]]})",
       R"({"features":{},"feature_lists":{"r":[[1],[2,3]]}} {"features":{},"feature_lists":{"r":[[4]]}} )"},
      {R"({"u":{"0":1,"1":null},"v":{"0":"x","1":"y"}})", R"({"u":[1],"v":["x"]} {"v":["y"]} )"},
      {R"([{"u":{"1":5,"2":6}}])", R"({"u/1":[5],"u/2":[6]} )"},
      {R"({"u":{"1767225600000":1}})", R"({"index":[1767225600000],"u":[1]} )"},
  }));
  CAPTURE(text);
  CHECK(RowsOf(text) == rows);
}

TEST_CASE("Lines that are records keep their kinds with a warning unless a type is given") {
  const std::string text = R"({"features":{"x":[1]}} {"features":{"x":[1.5]}})";
  CHECK_THAT(ReadTable(text).notes, Contains("was int64 and is now float"));
  CHECK(RowsOf(text, {}, {.types = {{"x", ColumnKind::kFloat}}}) == R"({"x":[1.0]} {"x":[1.5]} )");
}

TEST_CASE("A column can hold the tokens") {
  CHECK(RowsOf("id,n\n007,1\n", {}, {.token_column = "id"}) ==
        R"({"token":"007","features":{"n":[1]}} )");
  CHECK_ERROR(ReadTable("id,n\n007,1\n", {}, {.token_column = "ID"}).status, kInvalidArgument,
              "--token-field names");
}

TEST_CASE("JSON that no example can hold is refused with the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {R"({"columns":["a"],"index":[0],"data":[[1]]})", R"(orient="records")"},
      {R"({"0":{"a":1},"1":{"a":2}})", R"(orient="records")"},
      {R"({"a":[1,[2]]})", "mixes lists"},
      {R"({"a":[[[1],[2,3]]]})", "three deep"},
      {R"({"a":{"b":1},"a/b":2})", R"(has "a/b" twice)"},
      {"[[1,2]]", "has no object"},
  }));
  CHECK_ERROR(ReadTable(text).status, kInvalidArgument, cause);
}

}  // namespace exampled
