#include <random>

#include <absl/strings/str_replace.h>
#include <exampled/example_builder.h>

#include "formats/table/csv_parser.h"
#include "formats/table/csv_writer.h"
#include "tests/formats/table/tables.h"

namespace exampled {
namespace {

constexpr std::string_view kWells =
    R"({"well":["Süd"],"depth":[7.0],"code":["0042"]} {"well":["x, y"],"depth":[1207.25],"code":["3100"]} )"
    R"({"well":["z"],"code":["0007"]} )";

}  // namespace

TEST_CASE("CSV as people save it gives the rows of the clean file") {
  const std::string text =
      GENERATE(as<std::string>(), "well,depth,code\nSüd,7,0042\n\"x, y\",1207.25,3100\nz,,0007\n",
               "well,depth,code\r\nSüd,7,0042\r\n\r\n\"x, y\",1207.25,3100\r\nz,NA,0007",
               "well,depth,code\rSüd,7,0042\r\"x, y\",1207.25,3100\rz,#N/A,0007\r",
               "well\tdepth\tcode\nSüd\t7\t0042\nx, y\t1207.25\t3100\nz\t\t0007\n",
               "well|depth|code|\nSüd|7|0042|\nx, y|1.20725E3|3100|\nz||0007|\n",
               "well , depth , code\n Süd , 7 , 0042\n \"x, y\" , 1207.25 , 3100\nz , , 0007\n",
               R"("well","depth","code")"
               "\n"
               R"("Süd","7","0042")"
               "\n"
               R"("x, y","1,207.25","3100")"
               "\n"
               R"("z","","0007")"
               "\n",
               "\ufeffWells of May;;\r\n;;\r\nwell;depth;code\r\nSüd;7;0042\r\nx, "
               "y;1207,25;3100\r\nz;;0007\r\n;;\r\n",
               "sep=;\nwell;depth;code\nSüd;7;0042\nx, y;1.207,25;3100\nz;;0007\n",
               "well;depth;code\nSüd;7;0042\nx, y;1\u00a0207,25;3100\nz;-;0007\n",
               "# Logger 4, firmware 2\n# Started\nwell,depth,code\nSüd,7,0042\n\"x, "
               "y\",1207.25,3100\n\ufeffwell,depth,code\nz,,0007\n",
               "Place,Values,\nwell,depth,code\nSüd,7,0042\n\"x, y\",1207.25,3100\nz,,0007\n");
  CAPTURE(text);
  CHECK(RowsOf(text) == kWells);
}

TEST_CASE("Quotes hold line breaks and quotes and are text in the middle of a cell") {
  CHECK(RowsOf("a,n\n\"x\r\ny \"\"z\"\"\",1\n5\" disk,2\n") ==
        R"({"a":["x\r\ny \"z\""],"n":[1]} {"a":["5\" disk"],"n":[2]} )");
  CHECK_ERROR(ReadTable("a,n\n\"x\ny\",1\n\"open,2\nb,3\n").status, kInvalidArgument,
              "f: line 4: a quote is never closed");
  CHECK_ERROR(ReadTable("a\tn\nb\t1\n\"Hi\" he said\t2\n").status, kInvalidArgument, "--no-quotes");
  CHECK(RowsOf("a\tn\n\"Hi\" he\t2\n", {.quotes = false}) == R"({"a":["\"Hi\" he"],"n":[2]} )");
}

TEST_CASE("A file without a header has numbered columns unless it is given names") {
  const TableOutcome outcome = ReadTable("5.1,setosa\n4.9,setosa\n");
  CHECK(outcome.rows ==
        R"({"column_1":[5.1],"column_2":["setosa"]} {"column_1":[4.9],"column_2":["setosa"]} )");
  CHECK_THAT(outcome.notes, Contains("no header"));
  CHECK(RowsOf("3,1\n", {.names = {"a", "b"}}) == R"({"a":[3],"b":[1]} )");
  CHECK(RowsOf("# x y\n1.5e+00 2.0e+00\n3.0e+00 4.5e+00\n") ==
        R"({"x":[1.5],"y":[2.0]} {"x":[3.0],"y":[4.5]} )");
  CHECK(RowsOf(",a\n0,5\n1,6\n") == R"({"column_1":[0],"a":[5]} {"column_1":[1],"a":[6]} )");
  CHECK(RowsOf("a,b\n").empty());
}

TEST_CASE("No row of CSV is taken for a header or a title in silence") {
  const auto [text, rows, note] = GENERATE(table<std::string, int, std::string>({
      {"2026-03-01 14:05:00,OPEN\n2026-03-01 14:06:00,CLOSED\n", 2, "no header"},
      {"cat.jpg,cat\ndog.jpg,dog\n", 1, "is taken for its header"},
      {"word\nthe\nword\n\"\"\nof\n", 4, "is taken for its header"},
      {"name,team,,,\nann,red,,,\nbob,blue,left,in,May\ncy,green,,,\n", 3, "line 1"},
      {"a,b\n1,2\n# reboot\n3,4\n", 2, "line 3 is a comment"},
      {"a,b\n1,2\na,b\n3,4\n", 2, "line 3 repeats the header"},
  }));
  CAPTURE(text);
  const TableOutcome outcome = ReadTable(text);
  REQUIRE_OK(outcome.status);
  CHECK(std::ranges::count(outcome.rows, '{') == rows);
  CHECK_THAT(outcome.notes, Contains(note));
  CHECK_ERROR(ReadTable("ERR,1,2\n3,4,5\n6,7,8\n").status, kInvalidArgument, "--header 1");
  CHECK_ERROR(ReadTable("sentence\nHello, world\nFoo, bar\n").status, kInvalidArgument,
              "--header 1");
  CHECK_THAT(RowsOf("bob,,,\nal,3,4,5\n", {.header_line = 0}), Contains("bob"));
}

TEST_CASE("Columns may be aligned with spaces and tabs") {
  CHECK(RowsOf("    x     y\n    0     1\n   10    11 \n") ==
        R"({"x":[0],"y":[1]} {"x":[10],"y":[11]} )");
  CHECK(RowsOf("18.5   8  1\t\"a b\"\n15.5  10  2\t\"c\td\"\n", {.names = {"m", "c", "o", "n"}}) ==
        R"({"m":[18.5],"c":[8],"o":[1],"n":["a b"]} {"m":[15.5],"c":[10],"o":[2],"n":["c\td"]} )");
  CHECK_THAT(RowsOf("33,Jog,-0.5;\n33,Jog,1.5;\n"), Contains(R"("column_2":["Jog"])"));
}

TEST_CASE("Digits in groups are not assumed in silence") {
  CHECK_THAT(ReadTable("ip;v\n10.200.100.150;1,5\n").notes, Contains("digits in groups"));
  std::string late = "a;b\n";
  for (int i = 0; i < 1100; ++i) late += "1;2\n";
  CHECK_ERROR(ReadTable(late + "1.234;2\n").status, kInvalidArgument,
              "line 1,102: \"1.234\" can be read in two ways");
}

TEST_CASE("What is ambiguous in CSV is refused with the option that settles it") {
  struct Case {
    std::string text;
    std::string cause;
    CsvOptions remedy;
    std::string rows;
  };
  const Case each = GENERATE(values<Case>({
      {"a;b\n1.234;x\n",
       "line 2: \"1.234\" can be read in two ways. Give --decimal",
       {.style = NumberStyle::kComma},
       R"({"a":[1234],"b":["x"]} )"},
      {"a,b\n\"1,5\",x\n",
       "--decimal",
       {.style = NumberStyle::kComma},
       R"({"a":[1.5],"b":["x"]} )"},
      {"mass\n1,5\n2,5\n", "--separator", {.separator = ';'}, R"({"mass":[1.5]} {"mass":[2.5]} )"},
      {"2024,2025\n1,2\n", "--header 1", {.header_line = 1}, R"({"2024":[1],"2025":[2]} )"},
      {"yes,a\nyes,b\n",
       "--header none",
       {.header_line = 0},
       R"({"column_1":["yes"],"column_2":["a"]} {"column_1":["yes"],"column_2":["b"]} )"},
      {"a,a\n1,2\n", "--columns", {.names = {"a", "b"}}, R"({"a":[1],"b":[2]} )"},
      {"t,v\ns,m/s\n1,2\n3,4\n",
       "--lines",
       {.first_line = 3},
       R"({"t":[1],"v":[2]} {"t":[3],"v":[4]} )"},
      {"k,v\na,1\nb,2\nTotal,3\n",
       "totals. Give --lines 1-3",
       {.last_line = 3},
       R"({"k":["a"],"v":[1]} {"k":["b"],"v":[2]} )"},
  }));
  CAPTURE(each.text);
  CHECK_ERROR(ReadTable(each.text).status, kInvalidArgument, each.cause);
  CHECK(RowsOf(each.text, each.remedy) == each.rows);
}

TEST_CASE("A row of the wrong width or encoding is named and can be skipped") {
  const auto [row, cause] = GENERATE(table<std::string, std::string>({
      {"1,2,3,4", "line 3 has 4 cells, but the table has 3 columns"},
      {"End of report", "line 3 has 1 cell"},
      {"1,2,\xe9", "--encoding"},
      {std::string("1,2,x\0", 6), "power cut"},
  }));
  const std::string text = "a,b,c\n1,2,x\n" + row + "\n3,4,y\n";
  CHECK_ERROR(ReadTable(text).status, kInvalidArgument, cause);
  CHECK(RowsOf(text, {}, {.skip_invalid = true}) ==
        R"({"a":[1],"b":[2],"c":["x"]} skipped {"a":[3],"b":[4],"c":["y"]} )");
  CHECK_THAT(ReadTable("a,b,c\n1,2,3\n4,5\n6,7,8\n").notes, Contains("line 3 has 2 cells"));
}

TEST_CASE("Rows and columns past the limits are refused") {
  CHECK_ERROR(ReadTable("a,b\n1,\"" + std::string(kMaxCsvRowBytes, 'x')).status, kInvalidArgument,
              "line 2: the row is over the limit of 1.0 MiB");
  CHECK_ERROR(ReadTable(std::string(kMaxCsvCells + 1, ',') + "x\n").status, kInvalidArgument,
              "more than 16,384 cells");
  std::string header = "c";
  for (size_t i = 0; i < kMaxColumns; ++i) header += fmt::format(",c{}", i);
  CHECK_ERROR(ReadTable(header).status, kInvalidArgument, "too many columns; the limit is 4,096");
}

TEST_CASE("CSV that is written has no formulas and has lists as JSON") {
  const std::string first =
      ExampleBuilder().Bytes("=key", "=1+1").Int64("n", -3).Floats("xy", {0.5, 1}).Build();
  const std::vector<int64_t> steps = {4, 5};
  const std::string second = ExampleBuilder()
                                 .Bytes("=key", " @a\n\"b\"")
                                 .Floats("xy", {2})
                                 .Bytes("raw", "\xff")
                                 .Int64Sequence("s", steps)
                                 .Build();
  CsvWriter writer({}, false);
  REQUIRE_OK(writer.AddColumns(first));
  REQUIRE_OK(writer.AddColumns(second));
  std::string text;
  writer.AppendHeader(text);
  REQUIRE_OK(writer.AppendRow(first, text));
  REQUIRE_OK(writer.AppendRow(second, text));
  CHECK(text == R"("'=key","n","xy","raw","s"
"'=1+1",-3,"[0.5,1.0]",,
"' @a
""b""",,"[2.0]","{""b64"":""/w==""}","[[4],[5]]"
)");
  CHECK(writer.defused() == 3);
  CHECK_ERROR(writer.AppendRow(ExampleBuilder().Int64("new", 1).Build(), text), kFailedPrecondition,
              "feature \"new\"");
}

TEST_CASE("Random text and numbers come back from the CSV that is written") {
  std::mt19937 random(1);
  const std::vector<std::string> pieces = {"a", ",",  ";", "\"", "\n", "\r",
                                           " ", "\t", "é", "1",  "#"};
  CsvWriter writer({}, false);
  std::string text;
  std::string expected;
  for (int row = 0; row < 300; ++row) {
    std::string words = "w";
    while (random() % 6 != 0) words += pieces[random() % pieces.size()];
    const auto whole = static_cast<int64_t>(uint64_t{random()} << 32 | random()) >> random() % 64;
    const float real =
        std::ldexp(static_cast<float>(random() % 1'000'000), static_cast<int>(random() % 40) - 38);
    const std::string example =
        ExampleBuilder().Bytes("words", words).Int64("whole", whole).Float("real", real).Build();
    REQUIRE_OK(writer.AddColumns(example));
    if (row == 0) writer.AppendHeader(text);
    REQUIRE_OK(writer.AppendRow(example, text));
    AppendRecordJson({example}, expected);
  }
  CHECK(RowsOf(text) == absl::StrReplaceAll(expected, {{R"({"features":)", ""}, {"]}}", "]} "}}));
}

TEST_CASE("Short numbers and plain lines read as they do with a space in front") {
  // The space keeps each from taking its faster path.
  std::mt19937 chance(1);
  const auto draw = [&](std::string_view letters, size_t most) {
    std::string text(chance() % (most + 1), 0);
    for (char& letter : text) letter = letters[chance() % letters.size()];
    return text;
  };
  const auto meaning = [](const CellValue& cell) {
    return fmt::format("{} {:a} {} {}", static_cast<int>(cell.type), cell.number.value,
                       cell.number.whole, cell.number.whole ? cell.number.magnitude : 0);
  };
  const auto split = [](const std::string& text) {
    Input input = Input::FromBytes(text);
    CsvParser parser(input, ',', true);
    std::string rows;
    while (VALUE(parser.Next()))
      rows += fmt::format("{}: {} in {}", parser.line(), parser.size(), parser.content());
    return rows;
  };
  for (int trial = 0; trial < 5000; ++trial) {
    const std::string number = draw("-", 1) + draw("0129", 9) + draw("..,", 1) + draw("0059", 9);
    for (const NumberStyle style : {NumberStyle::kPlain, NumberStyle::kPoint})
      REQUIRE(meaning(ReadCell(number, style)) == meaning(ReadCell(" " + number, style)));
    std::string plain;
    std::string spaced;
    for (int row = 0; row < 3; ++row) {
      const std::string line = draw("a1,,", 5) + std::array{"\n", "\r\n", "\r"}[trial % 3];
      plain += line;
      spaced += " " + line;
    }
    REQUIRE(split(plain) == split(spaced));
  }
}

}  // namespace exampled
