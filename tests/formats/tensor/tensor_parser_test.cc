#include "formats/tensor/tensor_parser.h"

#include <map>
#include <random>
#include <sstream>

#include <exampled/example_builder.h>

#include "exampled/proto/example.pb.h"
#include "formats/json/json.h"
#include "formats/json/json_writer.h"
#include "formats/tensor/schema_check.h"
#include "tests/formats/tensor/schemas.h"
#include "tests/support/hex.h"

namespace exampled {
namespace {

std::string Json(TensorParser& parser) {
  std::string json;
  AppendTensorsJson("t", parser.tensors(), json);
  return json;
}

std::string Delimited(uint32_t number, std::string_view bytes) {
  std::string field;
  AppendField(number, bytes, field);
  return field;
}

std::string OneFeature(std::string_view key, std::string_view feature) {
  return Delimited(1, Delimited(1, Delimited(1, key) + Delimited(2, feature)));
}

// A tensor's shape, and each of its elements as bytes.
using Plain = std::pair<std::vector<int64_t>, std::vector<std::string>>;
using Batch = std::map<std::string, Plain>;

template <typename Values>
void AddElements(const Values& values, std::vector<std::string>& to) {
  for (const auto& value : values) {
    if constexpr (std::is_arithmetic_v<std::decay_t<decltype(value)>>) {
      AppendFixed(value, to.emplace_back());
    } else {
      to.push_back(value);
    }
  }
}

Batch Copy(std::span<const TensorView> tensors) {
  Batch batch;
  for (const TensorView& tensor : tensors) {
    auto& [shape, elements] = batch[std::string(tensor.name)];
    shape.assign(tensor.shape.begin(), tensor.shape.end());
    AddElements(tensor.floats(), elements);
    AddElements(tensor.int64s(), elements);
    for (size_t i = 1; i < tensor.offsets.size(); ++i) elements.emplace_back(tensor.string(i - 1));
  }
  return batch;
}

// One feature's elements by way of protobuf's parser; absent for a misfit.
std::optional<std::vector<std::string>> ReferenceRow(const SchemaFeature& of,
                                                     const std::string& bytes) {
  tf::Example example;
  REQUIRE(example.ParseFromString(bytes));
  const tf::Feature& feature = (*example.mutable_features()->mutable_feature())[of.key];
  std::vector<std::string> row;
  AddElements(feature.bytes_list().value(), row);
  AddElements(feature.float_list().value(), row);
  AddElements(feature.int64_list().value(), row);
  if (feature.kind_case() == tf::Feature::KIND_NOT_SET) {
    if (of.fixed && !of.default_value) return std::nullopt;
    while (of.fixed && row.size() < of.length()) {
      AddElements(of.default_value->strings, row);
      AddElements(of.default_value->floats, row);
      AddElements(of.default_value->int64s, row);
    }
  } else if (static_cast<FeatureKind>(feature.kind_case()) != of.kind) {
    return std::nullopt;
  }
  return !of.fixed || row.size() == of.length() ? std::optional(row) : std::nullopt;
}

Batch ReferenceBatch(const Schema& schema, const std::vector<std::string>& examples) {
  Batch batch;
  const int64_t rows = std::ssize(examples);
  for (const SchemaFeature& feature : schema.features) {
    auto& [shape, elements] = batch[feature.values_name];
    std::vector<int64_t> indices;
    int64_t longest = 0;
    for (int64_t row = 0; row < rows; ++row) {
      const std::vector<std::string> values = ReferenceRow(feature, examples[row]).value();
      AddElements(values, elements);
      for (int64_t i = 0; i < std::ssize(values); ++i) indices.insert(indices.end(), {row, i});
      longest = std::max<int64_t>(longest, std::ssize(values));
    }
    shape = {feature.fixed ? rows : std::ssize(elements)};
    shape.insert(shape.end(), feature.shape.begin(), feature.shape.end());
    if (feature.fixed) continue;
    batch[feature.indices_name].first = {std::ssize(elements), 2};
    AddElements(indices, batch[feature.indices_name].second);
    batch[feature.shape_name].first = {2};
    AddElements(std::array{rows, longest}, batch[feature.shape_name].second);
  }
  return batch;
}

// A random schema, and examples that mostly fit it, in every layout that protobuf allows.
class Dealer {
 public:
  explicit Dealer(uint64_t seed) : random_(seed) {
    std::vector<SchemaFeature> features(1 + Below(6));
    const std::string stem(Below(10), 'k');
    for (size_t i = 0; i < features.size(); ++i) {
      SchemaFeature& feature = features[i];
      feature = {.key = fmt::format("{0}{1}{0}", stem, i), .kind = Kind(), .fixed = Below(2) == 0};
      if (!feature.fixed) continue;
      for (size_t rank = Below(3); rank > 0; --rank) feature.shape.push_back(Below(7));
      if (Below(2) == 0) continue;
      TensorValues& values = feature.default_value.emplace();
      for (size_t n = Below(2) == 0 ? 1 : feature.length(); n > 0; --n) {
        if (feature.kind == FeatureKind::kBytes) values.strings.emplace_back(Below(4), 'd');
        if (feature.kind == FeatureKind::kFloat) values.floats.push_back(Below(100));
        if (feature.kind == FeatureKind::kInt64) values.int64s.push_back(Below(100));
      }
    }
    schema = VALUE(MakeSchema(features));
  }

  std::string Example() {
    std::vector<std::string> entries;
    for (const SchemaFeature& of : schema.features) {
      if (Below(8) == 0) entries.push_back(Entry(std::to_string(Below(50)) + "?", Kind(), 1));
      if (Below(12) == 0) {
        if (Below(2) == 0) entries.push_back(Delimited(1, of.key) + Delimited(2, ""));
        continue;
      }
      if (Below(30) == 0) entries.push_back(Entry(of.key, Kind(), Below(3)));
      const size_t length = of.fixed && Below(30) != 0 ? of.length() : Below(Below(2) ? 4 : 40);
      entries.push_back(Entry(of.key, Below(30) == 0 ? Kind() : of.kind, length));
    }
    if (Below(4) == 0) std::shuffle(entries.begin(), entries.end(), random_);
    std::string example;
    std::string map;
    for (const std::string& entry : entries) {
      map += Delimited(1, entry);
      if (Below(10) == 0) example += Delimited(1, std::exchange(map, "")) + Delimited(9, "?");
    }
    return example + Delimited(1, map);
  }

  Schema schema;

 private:
  size_t Below(size_t bound) { return random_() % bound; }
  FeatureKind Kind() { return static_cast<FeatureKind>(1 + Below(3)); }

  std::string List(FeatureKind kind, size_t length) {
    const bool packed = kind != FeatureKind::kBytes && Below(5) != 0;
    const size_t bits = std::array{7, 8, 64}[Below(3)];
    std::string list;
    for (; length > 0; --length) {
      if (kind == FeatureKind::kBytes) {
        list += Delimited(1, std::string(Below(bits), static_cast<char>(random_())));
      } else if (kind == FeatureKind::kFloat) {
        if (!packed) AppendVarint(Tag(1, WireType::kFixed32), list);
        AppendFixed(static_cast<float>(random_()), list);
      } else {
        if (!packed) AppendVarint(Tag(1, WireType::kVarint), list);
        AppendVarint(random_() >> (bits == 64 ? Below(64) : 64 - bits), list);
      }
    }
    return packed ? Delimited(1, list) : list;
  }

  std::string Entry(const std::string& key, FeatureKind kind, size_t length) {
    const auto number = static_cast<uint32_t>(kind);
    const size_t split = Below(6) == 0 ? Below(length + 1) : 0;
    const std::string first = split > 0 ? List(kind, split) : "";
    const std::string second = List(kind, length - split);
    const std::string value = Delimited(
        2, split > 0 && Below(2) == 0 ? Delimited(number, first) + Delimited(number, second)
                                      : Delimited(number, first + second));
    return Below(10) == 0 ? value + Delimited(1, key) : Delimited(1, key) + value;
  }

  std::mt19937_64 random_;
};

// Text in which two lists of one dtype are equal exactly when their values are.
std::string Canonical(const JsonValue& list, bool floats) {
  std::string text;
  JsonWriter json(text);
  for (const JsonValue& value : list.items()) {
    if (floats && value.is_number()) {
      json.Float(value.AsFloat().value());
    } else {
      json.String(value.is_object() ? "b64 " + value["b64"].text() : value.text());
    }
  }
  return text;
}

}  // namespace

TEST_CASE("A batch has dense and sparse tensors and leaves a misfit out whole") {
  TensorParser parser(
      VALUE(ParseSchema(VarLenText("tags", "dtype: DT_STRING") +
                        FixedText("x", "dtype: DT_FLOAT default_value { float_val: 9 }"))));
  const std::string empty = Json(parser);
  REQUIRE_OK(parser.Add(ExampleBuilder().BytesList("tags", {"a", "\xff"}).Build()));
  CHECK_ERROR(parser.Add(ExampleBuilder().Bytes("tags", "no").Floats("x", {1, 2}).Build()),
              kInvalidArgument, "has 2 float values in feature \"x\"");
  REQUIRE_OK(parser.Add(ExampleBuilder().Float("x", 0.5).Bytes("tags", "b").Build()));
  CHECK(parser.rows() == 2);
  CHECK(Json(parser) ==
        R"({"token":"t","tensors":{)"
        R"("tags:indices":{"dtype":"DT_INT64","shape":[3,2],"values":[0,0,0,1,1,0]},)"
        R"("tags:values":{"dtype":"DT_STRING","shape":[3],"values":["a",{"b64":"/w=="},"b"]},)"
        R"("tags:shape":{"dtype":"DT_INT64","shape":[2],"values":[2,2]},)"
        R"("x:values":{"dtype":"DT_FLOAT","shape":[2],"values":[9.0,0.5]}}})");
  CHECK(parser.tensors()[0].size() == 6);

  const char* const memory = parser.tensors()[3].data.data();
  parser.Clear();
  CHECK(Json(parser) == empty);
  REQUIRE_OK(parser.Add(""));
  CHECK(static_cast<const void*>(parser.tensors()[3].data.data()) == memory);
}

TEST_CASE("A repeated key with no kind empties a list but not a fixed-length feature") {
  const std::string example = ExampleBuilder().Int64("a", 4).Build() + OneFeature("a", "");
  TensorParser fixed(VALUE(ParseSchema(FixedText("a", "dtype: DT_INT64"))));
  REQUIRE_OK(fixed.Add(example));
  CHECK(fixed.tensors()[0].int64s()[0] == 4);
  TensorParser list(VALUE(ParseSchema(VarLenText("a", "dtype: DT_INT64"))));
  REQUIRE_OK(list.Add(example));
  CHECK(list.tensors()[1].size() == 0);
}

TEST_CASE("Features are still found among more other keys than are remembered") {
  TensorParser parser(VALUE(ParseSchema(FixedText("", "dtype: DT_INT64"))));
  for (int64_t i = 0; i < 3000; ++i) {
    REQUIRE_OK(parser.Add(ExampleBuilder().Int64(std::to_string(i), -1).Int64("", i).Build()));
    REQUIRE(parser.tensors()[0].int64s().back() == i);
  }
}

TEST_CASE("Random batches equal those built with protobuf's parser") {
  size_t fits = 0;
  size_t misfits = 0;
  for (uint64_t seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    Dealer dealer(seed);
    const std::vector<SchemaFeature>& features = dealer.schema.features;
    TensorParser parser(dealer.schema);
    SchemaChecker checker(dealer.schema);
    for (int batch = 0; batch < 3; ++batch, parser.Clear()) {
      std::vector<std::string> taken;
      for (int i = 0; i < 12; ++i) {
        const std::string example = dealer.Example();
        const Status status = parser.Add(example);
        REQUIRE(status == checker.Check(example));
        REQUIRE(status.ok() == std::all_of(features.begin(), features.end(), [&](const auto& of) {
                  return ReferenceRow(of, example).has_value();
                }));
        if (status.ok()) taken.push_back(example);
        ++(status.ok() ? fits : misfits);
      }
      REQUIRE((Copy(parser.tensors()) == ReferenceBatch(dealer.schema, taken)));
      size_t bytes = 0;
      for (const TensorView& of : parser.tensors())
        bytes += of.data.size() + of.offsets.size_bytes();
      REQUIRE(parser.bytes() == bytes);
    }
  }
  CHECK(fits > 3000);
  CHECK(misfits > 500);
}

TEST_CASE("Each recorded case gives TensorFlow's tensors or its refusal") {
  SKIP_UNLESS(!SharedPath("cases").empty(), "no recorded cases");
  std::istringstream lines(ReadFile(SharedPath("cases/parse.jsonl")));
  size_t cases = 0;
  for (std::string line; std::getline(lines, line); ++cases) {
    const JsonValue recorded = VALUE(ParseJson(line));
    CAPTURE(recorded["name"].text());
    TensorParser parser(VALUE(ParseSchema(recorded["parser_configuration"].text())));
    Status status;
    for (const JsonValue& hex : recorded["examples_hex"].items()) {
      status.Update(parser.Add(FromHex(hex.text())));
    }
    REQUIRE(status.ok() == recorded["error"].is_null());
    if (!status.ok()) continue;
    const JsonValue ours = VALUE(ParseJson(Json(parser)));
    CHECK(ours["tensors"].size() == recorded["tensors"].size());
    for (const JsonValue& expected : recorded["tensors"].items()) {
      const JsonValue& tensor = ours["tensors"][expected.key()];
      const bool floats = expected["dtype"].text() == "DT_FLOAT";
      CHECK(tensor["dtype"].text() == expected["dtype"].text());
      CHECK(Canonical(tensor["shape"], false) == Canonical(expected["shape"], false));
      CHECK(Canonical(tensor["values"], floats) == Canonical(expected["values"], floats));
    }
  }
  CHECK(cases >= 19);
}

}  // namespace exampled
