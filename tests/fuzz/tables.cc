// A CSV or JSON file, as `examplectl import` reads it.
#include <exampled/limits.h>

#include "formats/example/example.h"
#include "formats/table/csv_rows.h"
#include "formats/table/csv_writer.h"
#include "formats/table/data_file.h"
#include "formats/table/json_rows.h"
#include "formats/tensor/column_parser.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

ColumnSettings Settings(bool skip_invalid) {
  static const Schema schema = ValueOf(ParseSchema(
      "feature_map { key: 'h' value { array { dtype: DT_HALF shape { dim { size: 2 } } } } }"
      "feature_map { key: 'i' value { array { dtype: DT_INT8 } } }"
      "feature_list_map { key: 's' value { var_len_feature { dtype: DT_FLOAT } } }"));
  return {.schema = schema,
          .types = {{"t", ColumnKind::kTime}},
          .token_column = "id",
          .skip_invalid = skip_invalid};
}

// Returns the examples of a table whose bytes arrive `step` at a time.
Strings Import(std::string_view bytes, size_t step, bool skip_invalid) {
  Columns columns(Settings(skip_invalid));
  Strings examples;
  for (const bool first : {true, false}) {
    Input input = InSteps(bytes, step);
    const StatusOr<FileFormat> format = PrepareDataFile(input, std::nullopt, "");
    if (!Accepted(format.status()) || *format == FileFormat::kTfRecord) return {};
    const auto rows = *format == FileFormat::kCsv
                          ? OpenCsv(std::move(input), {}, columns, ExpectPrintable)
                          : OpenJsonTable(std::move(input), columns, ExpectPrintable);
    if (!Accepted(rows.status())) return {};
    while ((*rows)->Next()) {
      if (first && !Accepted(columns.Observe((*rows)->row()))) return {};
      if (first) continue;
      const StatusOr<RecordView> record = columns.Encode((*rows)->row());
      if (Accepted(record.status()) && record->example) examples.emplace_back(*record->example);
    }
    if (!Accepted((*rows)->status()) || (first && !Accepted(columns.Settle(ExpectPrintable))))
      return {};
  }
  return examples;
}

void Check(std::string_view input) {
  const Strings examples = Import(input, input.size() + 1, true);
  // What imports without skipping gives the same records with it, however it arrives.
  const Strings strict = Import(input, 7, false);
  EXPECT(strict.empty() || strict == examples);
  CsvWriter writer(Settings(true).schema, true);
  const auto parser = MakeColumnParser();
  std::string csv;
  for (const std::string& example : examples) {
    if (example.size() > kMaxExampleBytes || !Accepted(ValidateExample(example))) continue;
    ExpectOk(writer.AddColumns(example));
    ExpectOk(writer.AppendRow(example, csv));
    Accepted(parser->Add(example));
  }
  ExpectPrintable(csv);
  for (const TensorView& tensor : parser->tensors())
    EXPECT(tensor.dtype != DType::kString || tensor.offsets.size() == tensor.size() + 1);
}

Strings Seeds() {
  return {
      "id,t,i,x\na,2026-01-01T00:00:00Z,-128,1.5e3\nb,1767225600.5,7,NA\n",
      "\xef\xbb\xbfTitle;;\r\n;;\r\nn;m;k\r\n\"a\r\n\"\"b\";1.207,5;007\r\nc;18;1\r\nTotal;2;\r\n",
      "# x y\n1 2\n3 4\n",
      R"({"h":[1,65504],"s":[[1],[2,null]],"p":[{"a":[1,2]},{"a":[3,4],"b":{"b64":"/w=="}}]})",
      R"([{"token":"k","features":{"n":[1]},"feature_lists":{"l":[[1],[]]}},{"features":{"n":1.5}}])",
      R"({"a":{"0":1,"5":2},"b":{"0":"x","5":null}})"};
}

}  // namespace

const Target kTables = {Check, Seeds,
                        "sep= NA NaN inf true null e+ \xe2\x88\x92 \xc2\xa0 \xff\xfe {\"float\":[ "
                        "9223372036854775808 +01:00"};

}  // namespace exampled::fuzz
