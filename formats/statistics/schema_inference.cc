#include "base/text.h"
#include "formats/statistics/statistics.h"
#include "formats/tensor/schema.h"

namespace exampled {
namespace {

// Returns text like "float in 3 examples and int64 in 1 example".
std::string KindsText(const FeatureStatistics& feature) {
  std::string text;
  for (const FeatureKind kind : {FeatureKind::kBytes, FeatureKind::kFloat, FeatureKind::kInt64}) {
    if (feature.examples_of(kind) == 0) continue;
    text += fmt::format("{}{} in {}", text.empty() ? "" : " and ", KindName(kind),
                        Plural(feature.examples_of(kind), "example"));
  }
  return text;
}

// Returns why a feature cannot be in the schema, or "" if it can.
std::string WhyLeftOut(const FeatureStatistics& feature) {
  if (feature.kind == FeatureKind::kNone) return "no example gives it a kind";
  const uint64_t with_kind = feature.present - feature.examples_of(FeatureKind::kNone);
  return feature.examples_of(feature.kind) == with_kind ? "" : "it is " + KindsText(feature);
}

}  // namespace

StatusOr<ProposedSchema> InferSchema(const Statistics& statistics) {
  if (statistics.examples == 0) {
    return FailedPrecondition("there are no examples to infer a schema from");
  }
  ProposedSchema proposal;
  std::vector<SchemaFeature> features;
  for (const FeatureStatistics& seen : statistics.features) {
    if (const std::string why = WhyLeftOut(seen); !why.empty()) {
      proposal.notes.push_back(fmt::format("Feature {} is left out: {}.", Quote(seen.key), why));
      continue;
    }
    const auto length = static_cast<int64_t>(seen.lengths.max);
    const bool fixed = seen.examples_of(seen.kind) == statistics.examples &&
                       seen.lengths.min == seen.lengths.max && length > 0;
    features.push_back({.key = seen.key, .kind = seen.kind, .fixed = fixed});
    if (fixed && length > 1) features.back().shape = {length};
  }
  if (features.empty()) {
    return FailedPrecondition("no feature has one kind in all examples, so there is no schema.{}",
                              proposal.notes.empty() ? "" : " " + proposal.notes[0]);
  }
  if (statistics.with_omitted_features > 0) {
    proposal.notes.push_back(fmt::format("Some features of {} are left out: there are too many.",
                                         Plural(statistics.with_omitted_features, "example")));
  }
  if (statistics.with_feature_lists > 0) {
    proposal.notes.push_back(fmt::format(
        "The feature lists of {} are left out: a schema covers only a SequenceExample's context.",
        Plural(statistics.with_feature_lists, "example")));
  }
  ASSIGN_OR_RETURN(proposal.schema, MakeSchema(std::move(features)));
  return proposal;
}

}  // namespace exampled
