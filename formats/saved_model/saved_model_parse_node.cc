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
  // The first input that is a key or a default. Those before it are the examples and the like.
  int first_input = 2;
  bool sequence = false;
};

constexpr ParseOp kParseOps[] = {
    {"ParseExample", KeyLocation::kAnInputEach},
    {"ParseExampleV2", KeyLocation::kThreeInputs},
    {"ParseSingleExample", KeyLocation::kAttributes, 1},
    {"ParseSequenceExampleV2", KeyLocation::kThreeInputs, 2, true},
    {"ParseSequenceExample", KeyLocation::kAttributes, 2, true},
    {"ParseSingleSequenceExample", KeyLocation::kAnInputEach, 2, true},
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

 private:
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

// The attributes of a node that describe either its plain features or its feature lists.
struct FeatureAttributes {
  const tf::AttrValue::List& operator[](const char* name) const {
    return Attribute(node, prefix + name).list();
  }
  const tf::AttrValue::List& dense_types() const {
    return Attribute(node, dense_types_name).list();
  }
  size_t count() const {
    return dense_types().type_size() + (*this)["sparse_types"].type_size() +
           (*this)["ragged_value_types"].type_size();
  }

  const tf::NodeDef& node;
  std::string prefix;
  std::string_view dense_types_name;
};

// Reads the types, shapes and keys of features, and moves `input` past any inputs that have keys.
ParsedFeatures ReadFeatures(const FeatureAttributes& attributes, KeyLocation keys,
                            ConstantInputs& constants, int& input) {
  ParsedFeatures features = {.dense = OfTypes(attributes.dense_types()),
                             .sparse = OfTypes(attributes["sparse_types"]),
                             .ragged = OfTypes(attributes["ragged_value_types"])};
  if (keys == KeyLocation::kAttributes) {
    NameFromList(attributes["sparse_keys"], features.sparse);
    NameFromList(attributes["dense_keys"], features.dense);
  } else if (keys == KeyLocation::kThreeInputs) {
    for (auto* group : {&features.sparse, &features.dense, &features.ragged}) {
      constants.ReadKeys(input++, group->data(), group->size());
    }
  } else {
    for (ParsedFeature& feature : features.sparse) constants.ReadKeys(input++, &feature, 1);
    for (ParsedFeature& feature : features.dense) constants.ReadKeys(input++, &feature, 1);
  }
  const tf::AttrValue::List& shapes = attributes["dense_shapes"];
  for (int i = 0; i < std::min<int64_t>(std::ssize(features.dense), shapes.shape_size()); ++i)
    features.dense[i].shape = ShapeFromProto(shapes.shape(i));
  return features;
}

// Marks the dense feature lists that must be present, from a constant with a boolean for each.
void RequireByFlags(const tf::TensorProto* may_be_missing, std::vector<ParsedFeature>& lists) {
  if (may_be_missing == nullptr) return;
  const std::string& content = may_be_missing->tensor_content();
  const auto& listed = may_be_missing->bool_val();
  for (int i = 0; i < std::ssize(lists); ++i) {
    lists[i].required = i < std::ssize(content)
                            ? content[i] == 0
                            : listed.empty() || !listed[std::min(i, listed.size() - 1)];
  }
}

// Does the same from the keys of those that may be missing.
void RequireAllBut(std::vector<std::string> may_be_missing, std::vector<ParsedFeature>& lists) {
  std::ranges::sort(may_be_missing);
  for (ParsedFeature& list : lists)
    list.required = list.key && !std::ranges::binary_search(may_be_missing, *list.key);
}

}  // namespace

std::optional<ParseNode> ReadParseNode(const tf::NodeDef& node, const GraphScope& scope,
                                       StepBudget& budget) {
  const ParseOp* const op = std::find_if(std::begin(kParseOps), std::end(kParseOps),
                                         [&](const ParseOp& of) { return of.name == node.op(); });
  if (op == std::end(kParseOps)) return std::nullopt;
  const std::string_view function =
      scope.function == nullptr ? std::string_view() : scope.function->signature().name();
  const FeatureAttributes plain{node, op->sequence ? "context_" : "",
                                op->sequence ? "Tcontext_dense" : "Tdense"};
  const FeatureAttributes lists{node, "feature_list_", "feature_list_dense_types"};
  // Each byte of a name is charged this often, because names are copied, escaped and printed.
  constexpr size_t kCopies = 32;
  if (!budget.Spend((function.size() + node.ByteSizeLong()) * kCopies +
                    (plain.count() + lists.count()) * (sizeof(ParsedFeature) + kReportLineBytes))) {
    return std::nullopt;
  }
  ConstantInputs constants(node, scope, budget);
  int input = op->first_input;
  ParseNode parse = {.name = node.name(),
                     .op = node.op(),
                     .function = std::string(function),
                     .features = ReadFeatures(plain, op->keys, constants, input)};
  if (op->sequence) {
    parse.feature_lists = ReadFeatures(lists, op->keys, constants, input);
    std::vector<ParsedFeature>& dense = parse.feature_lists.dense;
    if (op->keys == KeyLocation::kThreeInputs) {
      RequireByFlags(constants.Find(input++), dense);
    } else if (op->keys == KeyLocation::kAttributes) {
      const auto& keys = lists["dense_missing_assumed_empty"].s();
      RequireAllBut({keys.begin(), keys.end()}, dense);
    } else if (const tf::TensorProto* const keys = constants.Find(1)) {
      RequireAllBut(ValuesFromProto(*keys, FeatureKind::kBytes).value_or(TensorValues()).strings,
                    dense);
    }
  }
  for (ParsedFeature& feature : parse.features.dense) constants.ReadDefault(input++, feature);
  return parse;
}

}  // namespace exampled
