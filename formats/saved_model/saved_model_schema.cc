#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/saved_model/saved_model.h"

namespace exampled {
namespace {

using Kind = Structure::Kind;

bool IsKnown(std::span<const int64_t> dimensions) {
  return std::all_of(dimensions.begin(), dimensions.end(), [](int64_t size) { return size >= 0; });
}

// Builds a schema from the features that one signature needs.
class SignatureSchemaBuilder {
 public:
  StatusOr<ProposedSchema> Make(const ModelSignature& signature, const MetaGraph& graph) {
    std::set<std::string_view> done;
    std::set<size_t> parse_nodes;
    for (const auto& [name, input] : signature.inputs) {
      if (input.parse_nodes.empty()) continue;
      Note("Input {} takes serialized examples; the schema is what the model parses.", Quote(name));
      parse_nodes.insert(input.parse_nodes.begin(), input.parse_nodes.end());
      done.insert(name);
    }
    for (const size_t node : parse_nodes) RETURN_IF_ERROR(AddParsed(graph.parse_nodes[node]));
    for (const SplitArgument& argument : signature.arguments) {
      if (done.contains(argument.inputs[0])) continue;
      const std::string& key = argument.spec.key;
      const bool has_key = !key.empty() && !features_.contains(key);
      RETURN_IF_ERROR(AddInput(has_key ? key : argument.inputs[0], argument.spec, argument.inputs));
      done.insert(argument.inputs.begin(), argument.inputs.end());
    }
    for (const auto& [name, input] : signature.inputs) {
      if (!done.contains(name)) RETURN_IF_ERROR(AddInput(name, input.spec, {}));
    }
    if (features_.empty()) {
      return FailedPrecondition("it takes nothing that an example can hold{}",
                                notes_.empty() ? "" : ". " + notes_.back());
    }
    std::vector<SchemaFeature> features;
    features.reserve(features_.size());
    for (auto& entry : features_) features.push_back(std::move(entry.second));
    ASSIGN_OR_RETURN(Schema schema, MakeSchema(std::move(features)));
    return ProposedSchema{std::move(schema), std::move(notes_)};
  }

 private:
  template <typename... Args>
  void Note(fmt::format_string<Args...> format, Args&&... args) {
    notes_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  // Adds a feature. If the model reads the same key twice, the stricter requirement is kept.
  Status Add(SchemaFeature feature) {
    const auto [place, fresh] = features_.try_emplace(feature.key, feature);
    if (fresh) return OkStatus();
    SchemaFeature& first = place->second;
    if (first.kind != feature.kind || first.list != feature.list ||
        (first.fixed && feature.fixed && first.length() != feature.length())) {
      return FailedPrecondition("it reads feature {} in two ways that no example can both fit",
                                Quote(feature.key));
    }
    if (feature.fixed && (!first.fixed || !(feature.default_value || feature.allow_missing)))
      first = std::move(feature);
    return OkStatus();
  }

  Status AddParsed(const ParseNode& node) {
    for (const ParsedFeatures* all : {&node.features, &node.feature_lists}) {
      for (const auto* features : {&all->dense, &all->sparse, &all->ragged}) {
        for (const ParsedFeature& parsed : *features) {
          if (!parsed.key) {
            return FailedPrecondition("the keys that node {} parses are known only when it runs",
                                      Quote(node.name));
          }
          SchemaFeature feature = {.key = *parsed.key,
                                   .kind = ExactKind(parsed.dtype),
                                   .list = all == &node.feature_lists};
          if (features == &all->dense) MakeDense(parsed, feature);
          RETURN_IF_ERROR(Add(std::move(feature)));
        }
      }
    }
    return OkStatus();
  }

  void MakeDense(const ParsedFeature& parsed, SchemaFeature& feature) {
    if (!parsed.shape || !IsKnown(*parsed.shape)) {
      Note("The model pads feature {} to the batch's longest; here it is variable-length.",
           Quote(feature.key));
      return;
    }
    feature.fixed = true;
    feature.shape = *parsed.shape;
    feature.default_value = parsed.default_value;
    feature.allow_missing = feature.list && !parsed.required;
    if (feature.list || parsed.required || parsed.default_value) return;
    feature.default_value = ZeroOf(feature.kind);
    Note("The model computes the default of feature {}; here it is zero or empty.",
         Quote(feature.key));
  }

  // If TensorFlow split the argument into several inputs, `parts` has their names.
  Status AddInput(const std::string& key, const Structure& spec,
                  const std::vector<std::string>& parts) {
    const std::string input = "Input " + Quote(key);
    SchemaFeature feature = {.key = key, .kind = NearestKind(spec.dtype)};
    if (feature.kind == FeatureKind::kNone ||
        (spec.is_composite() && spec.shape && spec.shape->size() != 2)) {
      Note("{} is left out: no feature gives a {}.", input, PythonText(spec));
      return OkStatus();
    }
    if (ExactKind(spec.dtype) == FeatureKind::kNone) {
      Note("{} is read as {}: cast it to {}.", input, KindName(feature.kind),
           PythonDTypeName(spec.dtype));
    }
    if (spec.kind == Kind::kTensorSpec) {
      TakeShape(input, spec.shape, feature);
      if (feature.fixed) feature.values_name = parts.empty() ? key : parts[0];
    } else if (spec.kind == Kind::kRaggedSpec) {
      if (!parts.empty()) feature.values_name = parts[0];
      Note("{} is ragged: make its row splits from the feature's indices.", input);
    } else if (parts.empty()) {
      Note("{} is sparse: make it from the feature's indices, values and shape.", input);
    } else {
      feature.indices_name = parts[0];
      feature.values_name = parts[1];
      feature.shape_name = parts[2];
    }
    return Add(std::move(feature));
  }

  // The first dimension is the batch size.
  void TakeShape(const std::string& input, const Shape& shape, SchemaFeature& feature) {
    if (!shape || shape->empty()) {
      Note("{} {}: it gets one value from each example.", input,
           shape ? "is a scalar, so feed it row by row" : "has no stated shape");
      feature.fixed = true;
      return;
    }
    const std::span<const int64_t> row = std::span(*shape).subspan(1);
    feature.fixed = IsKnown(row);
    if (feature.fixed) {
      feature.shape.assign(row.begin(), row.end());
    } else {
      Note("{} has the shape {}, so its feature is variable-length: pad and reshape it.", input,
           ShapeText(*shape));
    }
    if (shape->front() >= 0) {
      Note("{} takes batches of exactly {}.", input, Plural(shape->front(), "example"));
    }
  }

  std::map<std::string, SchemaFeature> features_;
  std::vector<std::string> notes_;
};

}  // namespace

StatusOr<ProposedSchema> ModelSchema(const SavedModel& model, std::string_view signature) {
  std::map<std::string_view, std::pair<const ModelSignature*, const MetaGraph*>> all;
  for (const bool serving : {true, false}) {
    for (const MetaGraph& graph : model.graphs) {
      if ((std::count(graph.tags.begin(), graph.tags.end(), "serve") > 0) != serving) continue;
      for (const auto& [name, one] : graph.signatures) all.try_emplace(name, &one, &graph);
    }
  }
  if (all.empty()) {
    return NotFound(
        "the model has no signatures; save it with tf.saved_model.save(signatures=...)");
  }
  if (signature.empty()) signature = all.size() == 1 ? all.begin()->first : "serving_default";
  const auto chosen = all.find(signature);
  if (chosen == all.end()) {
    std::string names;
    for (const auto& entry : all) names += (names.empty() ? "" : ", ") + Printable(entry.first);
    return NotFound("the model has no signature {}; choose one with --signature: {}",
                    Quote(signature), names);
  }
  StatusOr<ProposedSchema> proposal =
      SignatureSchemaBuilder().Make(*chosen->second.first, *chosen->second.second);
  if (proposal.ok()) return proposal;
  return Annotate(proposal.status(), "no schema feeds signature " + Quote(signature));
}

}  // namespace exampled
