// A schema's file, as text or binary.
#include <algorithm>

#include "formats/tensor/schema.h"
#include "tests/fuzz/example_checks.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

// The reference keeps a string for each value, which is slow for the largest shapes.
constexpr size_t kMaxRowBytes = 4096;

void Check(std::string_view input) {
  const StatusOr<Schema> schema = ParseSchema(input);
  if (!Accepted(schema.status())) return;
  const std::string binary = ToBinary(*schema);
  EXPECT(ToBinary(ValueOf(ParseSchema(binary))) == binary);
  const std::string text = ToText(*schema);
  ExpectPrintable(text);
  EXPECT(ToText(ValueOf(ParseSchema(text))) == text);
  // Text has one NaN for each sign.
  if (text.find("nan") == std::string::npos) EXPECT(ToBinary(ValueOf(ParseSchema(text))) == binary);
  // The reference knows only plain features.
  const bool is_plain = std::ranges::none_of(
      schema->features, [](const SchemaFeature& feature) { return feature.list || feature.array; });
  if (is_plain && FixedRowBytes(*schema) <= kMaxRowBytes) CheckTensors(*schema, SampleExamples());
}

Strings Seeds() {
  Strings seeds;
  for (const std::string_view features : {
           "key: 'a' value { fixed_len_feature { dtype: DT_INT64 shape {} } }",
           "key: 'a' value { array { dtype: DT_HALF shape { dim { size: 2 } } } } } "
           "feature_list_map { "
           "key: 'b' value { fixed_len_feature { dtype: DT_FLOAT } allow_missing: true }",
           "key: 'c' value { var_len_feature { dtype: DT_STRING values_output_tensor_name: 'v' } }",
           "key: 'b' value { fixed_len_feature { dtype: DT_FLOAT shape { dim { size: 2 } } "
           "default_value { float_val: [0.1, -inf] } } } } feature_map { "
           "key: 'a' value { var_len_feature { dtype: DT_INT64 } }",
           "key: 'c' value { fixed_len_feature { dtype: DT_STRING shape { dim { size: 1 } } "
           "default_value { tensor_shape { dim { size: 1 } } tensor_content: '\\002\\377x' } } }",
       }) {
    const std::string text = fmt::format("feature_map {{ {} }}", features);
    std::string wide = "\xff\xfe";
    for (const char byte : text) wide += {byte, '\0'};
    seeds.insert(seeds.end(), {text, wide, ToBinary(ValueOf(ParseSchema(text)))});
  }
  return seeds;
}

}  // namespace

const Target kSchemas = {Check, Seeds,
                         "dim{size:0} unknown_rank:true int64_val: string_val: float_val: nan "
                         "tensor_content: DT_FLOAT DT_INT64 DT_STRING :values :shape \xfe\xff",
                         true};

}  // namespace exampled::fuzz
