#include "formats/tensor/schema.h"

#include <cfloat>

#include <absl/strings/str_replace.h>
#include <exampled/example_builder.h>

#include "formats/statistics/statistics.h"
#include "formats/tensor/schema_check.h"
#include "tests/formats/tensor/schemas.h"

namespace exampled {
namespace {

const std::string kPair = "dtype: DT_INT64 shape { dim { size: 2 } } ";

std::optional<TensorValues> DefaultOf(const std::string& fields) {
  return VALUE(ParseSchema(FixedText("a", fields))).features[0].default_value;
}

StatusOr<ProposedSchema> Infer(const std::vector<std::string>& examples) {
  StatisticsCollector collector;
  for (const std::string& example : examples) collector.Add(example);
  return InferSchema(collector.Result());
}

}  // namespace

TEST_CASE("A schema is sorted by key and its tensors get names") {
  const std::string a = FixedText("a", kPair);
  const std::string b = VarLenText("b", "dtype: DT_STRING indices_output_tensor_name: 'where'");
  const Schema schema = VALUE(ParseSchema(b + a));
  CHECK(Outline(schema) == "a: int64[2], b: bytes list");
  CHECK(schema.features[0].values_name == "a:values");
  CHECK(schema.features[1].indices_name == "where");
  CHECK(schema.features[1].shape_name == "b:shape");
  CHECK(ToBinary(schema) == ToBinary(VALUE(ParseSchema(a + b))));
  CHECK(ToText(schema) == R"(feature_map {
  key: "a"
  value { fixed_len_feature {
    dtype: DT_INT64
    shape { dim { size: 2 } }
  } }
}
feature_map {
  key: "b"
  value { var_len_feature {
    dtype: DT_STRING
    indices_output_tensor_name: "where"
  } }
}
)");
}

TEST_CASE("A schema comes back the same from its text and from its binary form") {
  const Schema schema = VALUE(MakeSchema({
      {.key = "größe \"1\"", .kind = FeatureKind::kInt64, .shape_name = "size\n"},
      {.key = std::string(600, 'k'), .kind = FeatureKind::kBytes},
      {.key = "floats",
       .kind = FeatureKind::kFloat,
       .fixed = true,
       .shape = {2, 3},
       .default_value = {{.floats = {0.1f, FLT_MAX, -INFINITY, NAN, -0.f, 7.038531e-26f}}}},
      {.key = "ints",
       .kind = FeatureKind::kInt64,
       .fixed = true,
       .shape = {3},
       .default_value = {{.int64s = {INT64_MIN}}}},
      {.key = "",
       .kind = FeatureKind::kBytes,
       .fixed = true,
       .shape = {2},
       .default_value = {{.strings = {"", "\xff\x12\\"}}}},
  }));
  CHECK_THAT(ToText(schema), Contains("größe"));
  CHECK(ToBinary(VALUE(ParseSchema(ToText(schema)))) == ToBinary(schema));
  CHECK(ToText(VALUE(ParseSchema(ToBinary(schema)))) == ToText(schema));
}

TEST_CASE("A schema's text may come from a Windows editor") {
  const std::string text =
      absl::StrReplaceAll("\n# A comment\n" + FixedText("a", kPair), {{"\n", "\r\n"}});
  std::string utf16 = "\xff\xfe";
  for (const char letter : text) utf16 += {letter, '\0'};
  for (const std::string& content : {text, "\xef\xbb\xbf" + text, utf16}) {
    CHECK(Outline(VALUE(ParseSchema(content))) == "a: int64[2]");
  }
}

TEST_CASE("What is not a schema is refused with its place or its kind") {
  CHECK_ERROR(ParseSchema("feature_map {\n  key 'a'"), kInvalidArgument, "line 2, column 7: ");
  CHECK_ERROR(ParseSchema(FixedText("a", "dtype: FLOAT")), kInvalidArgument, "\"FLOAT\"");
  CHECK_ERROR(ParseSchema(R"({"featureMap": {}})"), kInvalidArgument, "seems to be JSON");
  CHECK_ERROR(ParseSchema("PK\x03\x04"), kInvalidArgument, "a zip archive");
  CHECK_ERROR(ParseSchema(""), kInvalidArgument, "no features");
  const std::string binary = ToBinary(VALUE(ParseSchema(FixedText("a", kPair))));
  CHECK_ERROR(ParseSchema(binary.substr(0, binary.size() - 1)), kInvalidArgument, "cut short");
  CHECK_ERROR(ParseSchema(std::string(kMaxSchemaFileBytes + 1, ' ')), kInvalidArgument, "16.0 MiB");
  CHECK_ERROR(SchemaFromBinary(std::string(kMaxSchemaBytes + 1, ' ')), kInvalidArgument, "limit");
}

TEST_CASE("Defaults are read in each form that TensorFlow writes") {
  using Ints = std::vector<int64_t>;
  const std::string shaped = kPair + "default_value { tensor_shape { dim { size: 2 } } ";
  CHECK(DefaultOf(kPair + "default_value { int64_val: [4, 5] }").value().int64s == Ints{4, 5});
  CHECK(DefaultOf(shaped + "int64_val: 4 }").value().int64s == Ints{4});
  CHECK(DefaultOf(shaped + "}").value().int64s == Ints{0});
  CHECK(DefaultOf(shaped + R"(tensor_content: '\1\0\0\0\0\0\0\0\2\1\0\0\0\0\0\0' })")
            .value()
            .int64s == Ints{1, 258});
  CHECK(DefaultOf(R"(dtype: DT_STRING default_value { tensor_content: '\2hi' })").value().strings ==
        std::vector<std::string>{"hi"});
  CHECK_FALSE(DefaultOf(kPair + "default_value { dtype: DT_INT64 tensor_shape { dim {} } }"));
  CHECK_FALSE(DefaultOf(kPair + "default_value {}"));
}

TEST_CASE("A feature that cannot be parsed is refused by name") {
  const auto [fields, message] = GENERATE(table<std::string, std::string>({
      {"dtype: DT_INT32", "the unsupported dtype DT_INT32; use DT_FLOAT"},
      {"", "no dtype"},
      {"dtype: DT_FLOAT shape { unknown_rank: true }", "a shape of unknown rank"},
      {"dtype: DT_FLOAT shape { dim { size: -1 } }", "the shape [-1], with an unknown dimension"},
      {"dtype: DT_INT64 shape { dim { size: 51201 } }", "the shape [51201], which is too large"},
      {"dtype: DT_FLOAT shape { dim { size: 4294967296 } dim { size: 4294967296 } dim {} }",
       "the shape [4294967296, 4294967296, 0], which is too large"},
      {kPair + "default_value { int64_val: 1 }", "a default of 1 value, but its shape [2] needs 2"},
      {kPair + "default_value { int64_val: [1, 2, 3] }", "a default of 3 values"},
      {kPair + "default_value { tensor_shape { dim { size: 2 } } int64_val: [1, 2, 3] }",
       "a default of 3 values"},
      {kPair + "default_value { float_val: [1, 2] }", "a default whose values are not of its"},
      {kPair + "default_value { dtype: DT_FLOAT }", "a default whose values are not of its"},
      {kPair + "default_value { tensor_content: 'abc' }", "a default whose values are not of its"},
  }));
  CHECK_ERROR(ParseSchema(FixedText("a", fields)), kInvalidArgument,
              "feature \"a\" has " + message);
}

TEST_CASE("Keys and output names must be distinct text") {
  const std::string a = VarLenText("a", "dtype: DT_FLOAT");
  CHECK_ERROR(ParseSchema(a + a), kInvalidArgument, "feature \"a\" is given twice");
  CHECK_ERROR(ParseSchema(a + FixedText("b", kPair + "values_output_tensor_name: 'a:shape'")),
              kInvalidArgument, R"("a:shape" is used twice, by feature "a" and by feature "b")");
  CHECK_ERROR(ParseSchema(FixedText("\\377", kPair)), kInvalidArgument, "not UTF-8");
  CHECK_ERROR(ParseSchema("feature_map { key: 'a' }"), kInvalidArgument, "has neither");
}

TEST_CASE("A schema that would make batches huge is refused") {
  SchemaFeature feature = {
      .key = "a", .kind = FeatureKind::kBytes, .fixed = true, .shape = {51200}};
  CHECK(FixedRowBytes(VALUE(MakeSchema({feature}))) == 409'600);
  feature.default_value = {.strings = {"ten bytes."}};
  CHECK_ERROR(MakeSchema({feature}), kInvalidArgument, "921,600 bytes of a batch");
  feature.shape.assign(kMaxFeatureRank + 1, 1);
  CHECK_ERROR(MakeSchema({feature}), kInvalidArgument, "32 dimensions");

  std::string text;
  for (size_t i = 0; i < kMaxSchemaFeatures; ++i) text += FixedText(std::to_string(i), kPair);
  REQUIRE_OK(ParseSchema(text));
  CHECK_ERROR(ParseSchema(text + FixedText("a", kPair)), kInvalidArgument, "too many features");
}

TEST_CASE("The text of a schema with the most features and dimensions can be read") {
  std::vector<SchemaFeature> features;
  for (size_t i = 0; i < kMaxSchemaFeatures; ++i) {
    SchemaFeature& feature = features.emplace_back(
        SchemaFeature{.key = std::to_string(i), .kind = FeatureKind::kFloat, .fixed = true});
    feature.shape.assign(kMaxFeatureRank, 1);
    feature.shape[0] = 32;
    feature.default_value = {.floats = std::vector<float>(32, 0.5f)};
  }
  const Schema schema = VALUE(MakeSchema(std::move(features)));
  CHECK(FixedRowBytes(schema) == kMaxFixedRowBytes);
  CHECK((ToBinary(VALUE(ParseSchema(ToText(schema)))) == ToBinary(schema)));
}

TEST_CASE("a default whose copies take exactly 4 GiB is too large on 32 bits too") {
  SchemaFeature feature{.key = "s", .kind = FeatureKind::kBytes, .fixed = true};
  feature.shape = {16'384};
  feature.default_value = {.strings = {std::string(256 << 10, 'x')}};
  CHECK_ERROR(MakeSchema({feature}), kInvalidArgument, "too large");
}

TEST_CASE("A misfit's message names the feature and what was found and expected") {
  SchemaChecker checker(
      VALUE(ParseSchema(FixedText("xy", kPair) + VarLenText("tags", "dtype: DT_STRING"))));
  const auto message = [&](const ExampleBuilder& example) {
    return std::string(Message(checker.Check(example.Build())));
  };
  CHECK(message(ExampleBuilder().Int64s("xy", {1, 300}).Float("other", 1)).empty());
  CHECK(message({}) == R"(is missing feature "xy"; the schema expects 2 int64 values)");
  CHECK(message(ExampleBuilder().Int64("xy", 300)) ==
        R"(has 1 int64 value in feature "xy"; the schema expects 2 int64 values)");
  CHECK(message(ExampleBuilder().Int64s("xy", {1, 2}).Floats("tags", {1, 2, 3})) ==
        R"(has 3 float values in feature "tags"; the schema expects bytes values)");
}

TEST_CASE("Every kind of misfit is counted with the token of its first example") {
  MisfitCollector collector(VALUE(ParseSchema(FixedText("a", kPair) + FixedText("b", kPair))));
  collector.Add(ExampleBuilder().Int64s("a", {1, 2}).Int64s("b", {1, 2}).Build(), "t1");
  collector.Add(ExampleBuilder().Int64("a", 1).Build(), "t2");
  collector.Add(ExampleBuilder().Bytes("a", "x").Build(), "t3");
  const FitReport report = collector.Result();
  CHECK(report.examples == 3);
  CHECK(report.misfit_examples == 2);
  std::vector<std::string> lines;
  for (const FeatureMisfit& of : report.misfits) {
    lines.push_back(
        fmt::format("{} {} {} {} {}", of.key, MisfitName(of.misfit), of.count, of.token, of.found));
  }
  CHECK(lines == std::vector<std::string>{"a wrong_kind 1 t3 1 bytes value",
                                          "a wrong_length 1 t2 1 int64 value",
                                          "b missing 2 t2 none"});
}

TEST_CASE("Inference fixes only what every example has at one length") {
  ExampleBuilder both;
  both.Int64("label", 1).Floats("xy", {1, 2}).Int64s("empty", {});
  const ProposedSchema proposal = VALUE(Infer({
      ExampleBuilder(both).Int64s("ids", {1, 2}).Bytes("rare", "x").Int64("mixed", 1).Build(),
      ExampleBuilder(both).Int64("ids", 1).Float("mixed", 1).Build(),
  }));
  CHECK(Outline(proposal.schema) ==
        "empty: int64 list, ids: int64 list, label: int64[], rare: bytes list, xy: float[2]");
  CHECK(proposal.notes ==
        std::vector<std::string>{
            R"(Feature "mixed" is left out: it is float in 1 example and int64 in 1 example.)"});
  CHECK_ERROR(Infer({}), kFailedPrecondition, "no examples");
  CHECK_ERROR(Infer({""}), kFailedPrecondition, "no feature");
}

TEST_CASE("Real files fit the schemas that are inferred from them") {
  SKIP_UNLESS(!SharedPath("corpus").empty(), "no corpus");
  const auto [name, note] = GENERATE(table<std::string, std::string>({
      {"taxi-00000-of-00012.gz", "\"pickup_census_tract\" is left out"},
      {"sequence.gz", ""},
      {"adult.recordio.gz", ""},
      {"search_text.tfrecord", ""},
  }));
  const std::vector<std::string> examples = CorpusExamples(name);
  const ProposedSchema proposal = VALUE(Infer(examples));
  CHECK_THAT(proposal.notes.empty() ? "" : proposal.notes.back(), Contains(note));
  CHECK(std::ranges::any_of(proposal.schema.features, &SchemaFeature::list) ==
        (name == "sequence.gz"));
  SchemaChecker checker(VALUE(ParseSchema(ToText(proposal.schema))));
  for (const std::string& example : examples) REQUIRE_OK(checker.Check(example));
}

}  // namespace exampled
