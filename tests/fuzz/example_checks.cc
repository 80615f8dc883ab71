#include "tests/fuzz/example_checks.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <exampled/limits.h>

#include "formats/example/example.h"
#include "formats/json/record_json.h"
#include "formats/tensor/schema_check.h"
#include "formats/tensor/tensor_parser.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

// All that JSON promises to keep, which leaves out what tells one NaN from another.
std::map<std::string, Strings> Contents(std::string_view bytes) {
  const auto plain = [](tf::Feature feature) {
    if (!feature.has_float_list()) return Canonical(std::move(feature));
    for (float& value : *feature.mutable_float_list()->mutable_value()) {
      if (std::isnan(value)) value = NAN;
    }
    return Canonical(std::move(feature));
  };
  std::map<std::string, Strings> contents;
  const tf::Example example = ParsedExample(bytes);
  for (const auto& entry : example.features().feature()) {
    contents["feature " + entry.first] = {plain(entry.second)};
  }
  tf::SequenceExample sequence;
  if (!sequence.ParseFromString(std::string(bytes))) return contents;
  for (const auto& entry : sequence.feature_lists().feature_list()) {
    Strings& steps = contents["list " + entry.first];
    for (const tf::Feature& step : entry.second.feature()) steps.push_back(plain(step));
  }
  return contents;
}

// The bytes of each value.
using Row = Strings;

template <typename Values>
void AddValues(const Values& values, Row& to) {
  for (const auto& value : values) {
    if constexpr (std::is_arithmetic_v<std::remove_reference_t<decltype(value)>>) {
      AppendFixed(value, to.emplace_back());
    } else {
      to.push_back(value);
    }
  }
}

// A protobuf map keeps only a key's last feature, and a fixed-length feature skips those with no
// kind, so each entry is parsed alone.
tf::Feature Lookup(std::string_view example, const SchemaFeature& wanted) {
  tf::Feature found;
  ForEachMapEntry(example, 1, [&](std::string_view entry) {
    const tf::Example alone = ParsedExample(Field(1, Field(1, entry)));
    for (const auto& [key, feature] : alone.features().feature()) {
      if (key == wanted.key && (!wanted.fixed || feature.kind_case() != 0)) found = feature;
    }
  });
  return found;
}

// Returns whether the example has a feature list, and no values, under a plain feature's key.
bool HasOnlyAList(const std::string& example, const SchemaFeature& wanted) {
  tf::SequenceExample sequence;
  return Lookup(example, wanted).kind_case() == 0 && sequence.ParseFromString(example) &&
         sequence.feature_lists().feature_list().contains(wanted.key);
}

// False if the example does not fit.
bool ReadRow(std::string_view example, const SchemaFeature& wanted, Row& row) {
  const tf::Feature feature = Lookup(example, wanted);
  if (feature.kind_case() == 0) {
    if (!wanted.fixed) return true;
    if (!wanted.default_value) return false;
    while (row.size() < wanted.length()) {
      AddValues(wanted.default_value->floats, row);
      AddValues(wanted.default_value->int64s, row);
      AddValues(wanted.default_value->strings, row);
    }
    return true;
  }
  AddValues(feature.float_list().value(), row);
  AddValues(feature.int64_list().value(), row);
  AddValues(feature.bytes_list().value(), row);
  return static_cast<int>(feature.kind_case()) == static_cast<int>(wanted.kind) &&
         (!wanted.fixed || row.size() == wanted.length());
}

void ExpectTensor(const TensorView& tensor, const std::string& name,
                  const std::vector<int64_t>& shape, const Row& values) {
  EXPECT(tensor.name == name && tensor.size() == values.size());
  EXPECT(std::equal(shape.begin(), shape.end(), tensor.shape.begin(), tensor.shape.end()));
  std::string data;
  for (size_t i = 0; i < values.size(); ++i) {
    if (tensor.dtype == DType::kString) EXPECT(tensor.string(i) == values[i]);
    data += values[i];
  }
  EXPECT(tensor.data == data);
}

// Takes the feature's tensors off the front.
void ExpectColumn(const SchemaFeature& feature, const std::vector<Row>& rows,
                  std::span<const TensorView>& tensors) {
  Row values;
  Row indices;
  std::vector<int64_t> shape = {0, 0};
  for (const Row& row : rows) {
    AddValues(row, values);
    for (int64_t i = 0; !feature.fixed && i < std::ssize(row); ++i) {
      AddValues(std::array{shape[0], i}, indices);
    }
    shape = {shape[0] + 1, std::max(shape[1], std::ssize(row))};
  }
  EXPECT(tensors[feature.fixed ? 0 : 1].dtype == DTypeOf(feature.kind));
  if (feature.fixed) {
    shape.pop_back();
    shape.insert(shape.end(), feature.shape.begin(), feature.shape.end());
    ExpectTensor(tensors[0], feature.values_name, shape, values);
  } else {
    Row sizes;
    AddValues(shape, sizes);
    ExpectTensor(tensors[0], feature.indices_name, {std::ssize(values), 2}, indices);
    ExpectTensor(tensors[1], feature.values_name, {std::ssize(values)}, values);
    ExpectTensor(tensors[2], feature.shape_name, {2}, sizes);
  }
  tensors = tensors.subspan(feature.fixed ? 1 : 3);
}

}  // namespace

tf::Example ParsedExample(std::string_view example) {
  tf::Example parsed;
  EXPECT(parsed.ParseFromString(std::string(example)));
  return parsed;
}

std::string Canonical(tf::Feature feature) {
  feature.DiscardUnknownFields();
  return feature.SerializeAsString();
}

void CheckJsonRoundTrip(const RecordView& record) {
  std::string text;
  AppendRecordJson(record, text);
  ExpectPrintable(text);
  const ParsedRecord again = ValueOf(RecordFromJson(ValueOf(ParseJson(text))));
  EXPECT(again.token == record.token);
  EXPECT(again.example.has_value() == record.example.has_value());
  EXPECT(Contents(again.example.value_or("")) == Contents(record.example.value_or("")));
  if (again.example.value_or("").size() > kMaxExampleBytes) return;
  std::string text_again;
  AppendRecordJson(again.view(), text_again);
  EXPECT(text_again == text);
}

void CheckTensors(const Schema& schema, std::span<const std::string> examples) {
  TensorParser parser(schema);
  SchemaChecker checker(schema);
  std::vector<std::vector<Row>> columns(schema.features.size());
  for (const std::string& example : examples) {
    bool fits = true;
    bool hides_a_list = false;
    for (size_t i = 0; i < columns.size(); ++i) {
      fits &= ReadRow(example, schema.features[i], columns[i].emplace_back());
      hides_a_list |= HasOnlyAList(example, schema.features[i]);
    }
    const size_t before = parser.bytes();
    const Status added = parser.Add(example);
    // Such an example may be stored, but tensors that left its list out would mislead.
    const Status checked = checker.Check(example);
    EXPECT(Accepted(checked) == fits && Accepted(added) == (fits && !hides_a_list));
    EXPECT(hides_a_list || checked == added);
    EXPECT(parser.bytes() <= before + FixedRowBytes(schema) + 24 * example.size());
    if (added.ok()) continue;
    for (std::vector<Row>& column : columns) column.pop_back();
  }
  std::span<const TensorView> tensors = parser.tensors();
  size_t bytes = 0;
  for (const TensorView& tensor : tensors) {
    bytes += tensor.data.size() + tensor.offsets.size_bytes();
  }
  EXPECT(parser.bytes() == bytes && parser.rows() == columns[0].size());
  for (size_t i = 0; i < columns.size(); ++i) ExpectColumn(schema.features[i], columns[i], tensors);
  EXPECT(tensors.empty());
}

}  // namespace exampled::fuzz
