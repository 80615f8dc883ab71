#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include "base/text.h"
#include "exampled/proto/schema.pb.h"
#include "formats/io/encoding.h"
#include "formats/tensor/schema.h"
#include "formats/tfrecord/file_kind.h"

namespace exampled {
namespace {

// The caller puts the feature's name in front of the errors of the next three functions.

StatusOr<FeatureKind> ReadKind(int dtype) {
  const FeatureKind kind = ExactKind(dtype);
  if (kind != FeatureKind::kNone) return kind;
  return InvalidArgument("has {}; use DT_FLOAT, DT_INT64 or DT_STRING",
                         dtype == 0 ? "no dtype" : "the unsupported dtype " + DTypeName(dtype));
}

Status ReadDefault(const tf::TensorProto& tensor, SchemaFeature& feature) {
  const int dtype = static_cast<int>(DTypeOf(feature.kind));
  std::optional<TensorValues> values = ValuesFromProto(tensor, feature.kind);
  if (!values || (tensor.dtype() != tf::DT_INVALID && tensor.dtype() != dtype)) {
    return InvalidArgument("has a default whose values are not of its dtype, {}", DTypeName(dtype));
  }
  const Shape shape = tensor.has_tensor_shape() ? ShapeFromProto(tensor.tensor_shape()) : Shape();
  const size_t count = shape ? ElementCount(*shape) : values->size();
  // TensorFlow writes an empty tensor for a feature that is required.
  if (count == 0 && values->size() == 0) return OkStatus();
  // Only a default that states its shape may abbreviate its values.
  const bool abbreviated = values->size() <= 1 && tensor.tensor_content().empty();
  const size_t given = count == feature.length() && !abbreviated ? values->size() : count;
  if (given != feature.length() && feature.length() != SIZE_MAX) {
    return InvalidArgument("has a default of {}, but its shape {} needs {}", Plural(given, "value"),
                           ShapeText(feature.shape), Commas(feature.length()));
  }
  feature.default_value = values->size() == 0 ? ZeroOf(feature.kind) : *std::move(values);
  return OkStatus();
}

Status ReadFeature(const tf::FeatureConfiguration& from, SchemaFeature& feature) {
  feature.allow_missing = from.allow_missing();
  if (from.has_array()) {
    feature.array = {from.array().dtype(),
                     ShapeFromProto(from.array().shape()).value_or(std::vector<int64_t>{-1})};
    feature.kind = FeatureKind::kBytes;
    feature.fixed = from.config_case() == tf::FeatureConfiguration::CONFIG_NOT_SET;
    if (feature.fixed) return OkStatus();
  }
  if (from.has_var_len_feature()) {
    const tf::VarLenFeatureProto& list = from.var_len_feature();
    ASSIGN_OR_RETURN(feature.kind, ReadKind(list.dtype()));
    feature.values_name = list.values_output_tensor_name();
    feature.indices_name = list.indices_output_tensor_name();
    feature.shape_name = list.shapes_output_tensor_name();
    return OkStatus();
  }
  if (!from.has_fixed_len_feature()) {
    return InvalidArgument("has neither a fixed_len_feature nor a var_len_feature");
  }
  const tf::FixedLenFeatureProto& fixed = from.fixed_len_feature();
  ASSIGN_OR_RETURN(feature.kind, ReadKind(fixed.dtype()));
  Shape shape = ShapeFromProto(fixed.shape());
  if (!shape) return InvalidArgument("has a shape of unknown rank; use var_len_feature");
  feature.fixed = true;
  feature.shape = *std::move(shape);
  feature.values_name = fixed.values_output_tensor_name();
  return ReadDefault(fixed.default_value(), feature);
}

StatusOr<Schema> FromProto(const tf::ExampleParserConfiguration& configuration) {
  std::vector<SchemaFeature> features;
  for (const bool list : {false, true}) {
    for (const auto& entry :
         list ? configuration.feature_list_map() : configuration.feature_map()) {
      if (features.size() > kMaxSchemaFeatures) break;  // MakeSchema will refuse this many.
      SchemaFeature& feature = features.emplace_back();
      feature.key = entry.key();
      feature.list = list;
      if (const Status status = ReadFeature(entry.value(), feature); !status.ok()) {
        return InvalidArgument("feature {} {}", Quote(feature.key), Message(status));
      }
    }
  }
  return MakeSchema(std::move(features));
}

// Keeps the first error that protobuf's text parser reports.
struct FirstError : google::protobuf::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view message) override {
#else
  void AddError(int line, int column, const std::string& message) override {
#endif
    constexpr size_t kLongestMessage = 300;  // It may quote a token of any size.
    if (!status.ok()) return;
    status = InvalidArgument("line {}, column {}: {}", line + 1, column + 1,
                             Printable(message.substr(0, kLongestMessage)));
  }

  Status status;
};

// Enforces kMaxSchemaTextValues before the text is parsed. Syntax errors are left to the parser.
Status CheckValueCount(std::string_view text) {
  using google::protobuf::io::Tokenizer;
  google::protobuf::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  FirstError ignored;
  Tokenizer tokens(&stream, &ignored);
  tokens.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
  for (size_t values = 0; tokens.Next();) {
    const Tokenizer::Token& token = tokens.current();
    // A word is a field's name, or a value such as inf.
    values += token.type == Tokenizer::TYPE_IDENTIFIER
                  ? tokens.previous().text == ","
                  : token.type != Tokenizer::TYPE_SYMBOL || token.text == "{" || token.text == "<";
    if (values > kMaxSchemaTextValues) {
      return InvalidArgument("the schema has too many values; the limit is {}",
                             Commas(kMaxSchemaTextValues));
    }
  }
  return OkStatus();
}

StatusOr<Schema> FromText(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.starts_with('{')) {
    return InvalidArgument(
        "line 1, column 1: this seems to be JSON, but a schema is in protobuf's text format, as "
        "`examplectl schema infer` prints it");
  }
  RETURN_IF_ERROR(CheckValueCount(text));
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  tf::ExampleParserConfiguration configuration;
  if (!parser.ParseFromString(std::string(text), &configuration)) return error.status;
  return FromProto(configuration);
}

StatusOr<Schema> FromMarkedText(std::string_view content) {
  Input input = Input::FromBytes(content);
  RETURN_IF_ERROR(DecodeByMark(input));
  RETURN_IF_ERROR(input.Fill(SIZE_MAX).status());
  return FromText(input.buffered());
}

}  // namespace

StatusOr<Schema> SchemaFromBinary(std::string_view bytes) {
  if (bytes.size() > kMaxSchemaBytes) {
    return InvalidArgument("the schema is {} bytes; the limit is {}", Commas(bytes.size()),
                           Commas(kMaxSchemaBytes));
  }
  tf::ExampleParserConfiguration configuration;
  if (!configuration.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return InvalidArgument("the schema is cut short, or is not an ExampleParserConfiguration");
  }
  return FromProto(configuration);
}

StatusOr<Schema> ParseSchema(std::string_view content) {
  if (content.size() > kMaxSchemaFileBytes) {
    return InvalidArgument("the schema's file is over the limit of {}",
                           ByteSize(kMaxSchemaFileBytes));
  }
  if (!EncodingByMark(content).empty()) return FromMarkedText(content);
  // The binary form starts with the byte 0x0a, and so may text. But only the binary form contains
  // 0x12, the tag of an entry's value.
  constexpr std::string_view kFeatureListTag = "\xa2\x06";
  if (content.starts_with(kFeatureListTag) ||
      (content.starts_with(char{Tag(1)}) && content.find(char{Tag(2)}) != std::string_view::npos)) {
    return SchemaFromBinary(content);
  }
  if (content.empty() || LooksLikeText(content)) return FromText(content);
  const std::string_view kind = GuessFileKind(content);
  return InvalidArgument("this is not an ExampleParserConfiguration, in text or binary{}{}",
                         kind.empty() ? "" : "; it seems to be ", kind);
}

}  // namespace exampled
