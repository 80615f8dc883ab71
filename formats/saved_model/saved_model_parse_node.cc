#include <algorithm>

#include <exampled/limits.h>

#include "formats/saved_model/saved_model_graph.h"

namespace exampled {
namespace {

// Where a parsing operation keeps its feature keys. The inputs after them are the defaults.
enum class KeyLocation : uint8_t { kAnInputEach, kThreeInputs, kAttributes };

// The layout of the inputs and attributes of one of TensorFlow's parsing operations.
struct ParseOp {
  std::string_view name;
  KeyLocation keys;
  int first_default = 0;  // The input with the first default, or 0 if that depends on the keys.
  std::string_view dense_types = "Tdense";
  std::string_view prefix = "";  // What the other attributes' names start with.
};

constexpr ParseOp kParseOps[] = {
    {"ParseExample", KeyLocation::kAnInputEach},
    {"ParseExampleV2", KeyLocation::kThreeInputs, 5},
    {"ParseSingleExample", KeyLocation::kAttributes, 1},
    {"ParseSequenceExampleV2", KeyLocation::kThreeInputs, 9, "Tcontext_dense", "context_"},
    {"ParseSequenceExample", KeyLocation::kAttributes, 2, "Tcontext_dense", "context_"},
};

// Reads those inputs of one node that are constants.
class ConstantInputs {
 public:
  ConstantInputs(const tf::NodeDef& node, const GraphScope& scope, StepBudget& budget)
      : node_(node), scope_(scope), budget_(budget) {}

  // Sets the keys of `count` features from `first` on, if the input is that many constant strings.
  void ReadKeys(int input, ParsedFeature* first, size_t count) {
    const tf::TensorProto* const tensor = count == 0 ? nullptr : Find(input);
    if (tensor == nullptr) return;
    const std::optional<TensorValues> keys = ValuesFromProto(*tensor, FeatureKind::kBytes);
    if (!keys || keys->size() != count) return;
    for (size_t i = 0; i < count; ++i) first[i].key = keys->strings[i];
  }

  void ReadDefault(int input, ParsedFeature& feature) {
    const tf::TensorProto* const tensor = Find(input);
    const FeatureKind kind = ExactKind(feature.dtype);
    if (tensor == nullptr || kind == FeatureKind::kNone) return;
    const Shape shape = ShapeFromProto(tensor->tensor_shape());
    feature.required = shape && ElementCount(*shape) == 0;
    std::optional<TensorValues> values = ValuesFromProto(*tensor, kind);
    if (feature.required || !values || !feature.shape) return;
    if (values->size() == 0) values = ZeroOf(kind);
    const size_t length = ElementCount(*feature.shape);
    const auto repeat_last = [&](auto& list) {
      if (list.size() < 2 || list.size() >= length || length > kMaxExampleBytes) return;
      const size_t each =
          sizeof list[0] + (values->strings.empty() ? 0 : values->strings.back().size());
      const auto last = list.back();
      if (budget_.Spend(length * each)) list.resize(length, last);
    };
    repeat_last(values->floats);
    repeat_last(values->int64s);
    repeat_last(values->strings);
    feature.default_value = std::move(values);
  }

 private:
  // Returns the constant that feeds an input, or null. It looks through Identity, Reshape and Fill.
  const tf::TensorProto* Find(int input) {
    constexpr int kMaxHops = 64;
    const tf::NodeDef* node = &node_;
    for (int hops = 0; hops < kMaxHops && input < node->input_size(); ++hops) {
      node = scope_.Source(node->input(input));
      if (node == nullptr || !budget_.Spend(1 + node->attr_size())) return nullptr;
      const std::string& op = node->op();
      if (op == "Const") {
        // ModelExcerpt drops a constant that is too large for a schema.
        if (!Attribute(*node, "value").has_tensor()) return nullptr;
        const tf::TensorProto& tensor = Attribute(*node, "value").tensor();
        // At worst, each of its bytes becomes an empty std::string.
        return budget_.Spend(tensor.ByteSizeLong() * sizeof(std::string)) ? &tensor : nullptr;
      }
      if (op != "Identity" && op != "Reshape" && op != "Fill") return nullptr;
      input = op == "Fill" ? 1 : 0;
    }
    return nullptr;
  }

  const tf::NodeDef& node_;
  const GraphScope& scope_;
  StepBudget& budget_;
};

std::vector<ParsedFeature> OfTypes(const tf::AttrValue::List& types) {
  std::vector<ParsedFeature> features;
  for (const int dtype : types.type()) features.push_back({.dtype = dtype});
  return features;
}

void NameFromList(const tf::AttrValue::List& keys, std::vector<ParsedFeature>& features) {
  if (keys.s_size() != std::ssize(features)) return;
  for (int i = 0; i < keys.s_size(); ++i) features[i].key = keys.s(i);
}

}  // namespace

std::optional<ParseNode> ReadParseNode(const tf::NodeDef& node, const GraphScope& scope,
                                       StepBudget& budget) {
  const ParseOp* const op = std::find_if(std::begin(kParseOps), std::end(kParseOps),
                                         [&](const ParseOp& of) { return of.name == node.op(); });
  if (op == std::end(kParseOps)) return std::nullopt;
  const std::string_view function =
      scope.function == nullptr ? std::string_view() : scope.function->signature().name();
  const auto list = [&](const char* name) -> const tf::AttrValue::List& {
    return Attribute(node, std::string(op->prefix) + name).list();
  };
  const size_t count = Attribute(node, op->dense_types).list().type_size() +
                       list("sparse_types").type_size() + list("ragged_value_types").type_size();
  // Each byte of a name is charged this often, because names are copied, escaped and printed.
  constexpr size_t kCopies = 32;
  if (!budget.Spend((function.size() + node.ByteSizeLong()) * kCopies +
                    count * (sizeof(ParsedFeature) + kReportLineBytes))) {
    return std::nullopt;
  }
  ParseNode parse = {.name = node.name(),
                     .op = node.op(),
                     .function = std::string(function),
                     .dense = OfTypes(Attribute(node, op->dense_types).list()),
                     .sparse = OfTypes(list("sparse_types")),
                     .ragged = OfTypes(list("ragged_value_types"))};
  ConstantInputs constants(node, scope, budget);
  int input = 2;  // Inputs 0 and 1 are the examples and their names.
  if (op->keys == KeyLocation::kAttributes) {
    NameFromList(list("sparse_keys"), parse.sparse);
    NameFromList(list("dense_keys"), parse.dense);
  } else if (op->keys == KeyLocation::kThreeInputs) {
    for (auto* features : {&parse.sparse, &parse.dense, &parse.ragged}) {
      constants.ReadKeys(input++, features->data(), features->size());
    }
  } else {
    for (ParsedFeature& feature : parse.sparse) constants.ReadKeys(input++, &feature, 1);
    for (ParsedFeature& feature : parse.dense) constants.ReadKeys(input++, &feature, 1);
  }
  if (op->keys != KeyLocation::kAnInputEach) input = op->first_default;
  const tf::AttrValue::List& shapes = list("dense_shapes");
  for (int i = 0; i < std::ssize(parse.dense); ++i) {
    if (i < shapes.shape_size()) parse.dense[i].shape = ShapeFromProto(shapes.shape(i));
    constants.ReadDefault(input + i, parse.dense[i]);
  }
  return parse;
}

}  // namespace exampled
