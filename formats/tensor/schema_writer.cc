#include <cfloat>
#include <charconv>
#include <cmath>

#include <absl/strings/escaping.h>

#include "base/text.h"
#include "exampled/proto/schema.pb.h"
#include "formats/tensor/schema.h"

namespace exampled {
namespace {

// Returns a tensor's name, or "" if it is the default name.
std::string ChosenName(const SchemaFeature& feature, const std::string& name, const char* suffix) {
  return name == feature.key + suffix ? "" : name;
}

void WriteFixed(const SchemaFeature& feature, tf::DataType dtype, tf::FixedLenFeatureProto& to) {
  to.set_dtype(dtype);
  tf::TensorShapeProto& shape = *to.mutable_shape();
  for (const int64_t size : feature.shape) shape.add_dim()->set_size(size);
  to.set_values_output_tensor_name(ChosenName(feature, feature.values_name, ":values"));
  if (!feature.default_value) return;
  tf::TensorProto& tensor = *to.mutable_default_value();
  tensor.set_dtype(dtype);
  *tensor.mutable_tensor_shape() = shape;
  for (const float value : feature.default_value->floats) tensor.add_float_val(value);
  for (const int64_t value : feature.default_value->int64s) tensor.add_int64_val(value);
  for (const std::string& value : feature.default_value->strings) tensor.add_string_val(value);
}

std::string Literal(const std::string& bytes) {
  return '"' + (Printable(bytes) == bytes ? absl::Utf8SafeCEscape(bytes) : absl::CEscape(bytes)) +
         '"';
}

std::string Literal(int64_t value) { return std::to_string(value); }

// Protobuf parses a float as a double and then rounds it. For a few floats that changes the value
// of the shortest text, so those are written with more digits.
std::string Literal(float value) {
  const std::string text = fmt::format("{}", value);
  double wide = 0;
  std::from_chars(text.data(), text.data() + text.size(), wide);
  const bool exact = std::abs(wide) <= FLT_MAX && static_cast<float>(wide) == value;
  return exact ? text : fmt::format("{}", static_cast<double>(value));
}

template <typename T>
std::string ListField(std::string_view name, const std::vector<T>& values) {
  if (values.empty()) return "";
  std::string list;
  for (const T& value : values) list += (list.empty() ? "" : ", ") + Literal(value);
  return fmt::format("{}: {}", name, values.size() == 1 ? list : "[" + list + "]");
}

std::string DimensionsText(const std::vector<int64_t>& shape) {
  std::string text;
  for (const int64_t size : shape) text += fmt::format("dim {{ size: {} }} ", size);
  return text;
}

// Returns the fields that stand beside the fixed_len_feature or the var_len_feature.
std::string AdditionsText(const SchemaFeature& feature) {
  if (!feature.array) return feature.allow_missing ? " allow_missing: true" : "";
  return fmt::format(" array {{ dtype: {} shape {{ {}}} }}", DTypeName(feature.array->dtype),
                     DimensionsText(feature.array->shape));
}

std::string FeatureText(const SchemaFeature& feature) {
  const std::string dtype = "dtype: " + DTypeName(static_cast<int>(DTypeOf(feature.kind)));
  std::string text = "    " + dtype + "\n";
  const auto add_name = [&](const char* field, const std::string& name, const char* suffix) {
    if (ChosenName(feature, name, suffix).empty()) return;
    text += fmt::format("    {}_output_tensor_name: {}\n", field, Literal(name));
  };
  const std::string shape = DimensionsText(feature.shape);
  if (feature.fixed) text += fmt::format("    shape {{ {}}}\n", shape);
  if (const auto& values = feature.default_value) {
    text +=
        fmt::format("    default_value {{ {} tensor_shape {{ {}}} {}{}{} }}\n", dtype, shape,
                    ListField("float_val", values->floats), ListField("int64_val", values->int64s),
                    ListField("string_val", values->strings));
  }
  add_name("values", feature.values_name, ":values");
  add_name("indices", feature.indices_name, ":indices");
  add_name("shapes", feature.shape_name, ":shape");
  return text;
}

}  // namespace

std::string ToBinary(const Schema& schema) {
  tf::ExampleParserConfiguration configuration;
  for (const SchemaFeature& feature : schema.features) {
    auto& entry =
        feature.list ? *configuration.add_feature_list_map() : *configuration.add_feature_map();
    entry.set_key(feature.key);
    entry.mutable_value()->set_allow_missing(feature.allow_missing);
    if (feature.array) {
      tf::ArrayProto& array = *entry.mutable_value()->mutable_array();
      array.set_dtype(static_cast<tf::DataType>(feature.array->dtype));
      for (const int64_t size : feature.array->shape)
        array.mutable_shape()->add_dim()->set_size(size);
    }
    const auto dtype = static_cast<tf::DataType>(DTypeOf(feature.kind));
    if (feature.fixed) {
      WriteFixed(feature, dtype, *entry.mutable_value()->mutable_fixed_len_feature());
      continue;
    }
    tf::VarLenFeatureProto& list = *entry.mutable_value()->mutable_var_len_feature();
    list.set_dtype(dtype);
    list.set_values_output_tensor_name(ChosenName(feature, feature.values_name, ":values"));
    list.set_indices_output_tensor_name(ChosenName(feature, feature.indices_name, ":indices"));
    list.set_shapes_output_tensor_name(ChosenName(feature, feature.shape_name, ":shape"));
  }
  return configuration.SerializeAsString();
}

std::string ToText(const Schema& schema) {
  std::string text;
  for (const SchemaFeature& feature : schema.features) {
    text +=
        fmt::format("{} {{\n  key: {}\n  value {{ {}_len_feature {{\n{}  }}{} }}\n}}\n",
                    feature.list ? "feature_list_map" : "feature_map", Literal(feature.key),
                    feature.fixed ? "fixed" : "var", FeatureText(feature), AdditionsText(feature));
  }
  return text;
}

}  // namespace exampled
