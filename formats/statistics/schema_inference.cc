#include <algorithm>

#include "base/text.h"
#include "formats/statistics/statistics.h"
#include "formats/tensor/schema.h"

namespace exampled {
namespace {

// Returns text like "float in 3 examples and int64 in 1 example".
std::string KindsText(const FeatureStatistics& feature, std::string_view noun) {
  std::string text;
  for (const FeatureKind kind : {FeatureKind::kBytes, FeatureKind::kFloat, FeatureKind::kInt64}) {
    if (feature.examples_of(kind) == 0) continue;
    text += fmt::format("{}{} in {}", text.empty() ? "" : " and ", KindName(kind),
                        Plural(feature.examples_of(kind), noun));
  }
  return text;
}

// Returns why a feature cannot be in the schema, or "" if it can. `noun` is "example" or "step".
std::string WhyLeftOut(const FeatureStatistics& feature, std::string_view noun) {
  if (feature.kind == FeatureKind::kNone) return fmt::format("no {} gives it a kind", noun);
  const uint64_t with_kind = feature.present - feature.examples_of(FeatureKind::kNone);
  return feature.examples_of(feature.kind) == with_kind ? "" : "it is " + KindsText(feature, noun);
}

// Proposes a feature that fits `count` examples or steps.
SchemaFeature Propose(const FeatureStatistics& seen, uint64_t count) {
  const auto length = static_cast<int64_t>(seen.lengths.max);
  SchemaFeature feature{.key = seen.key, .kind = seen.kind};
  feature.fixed =
      seen.examples_of(seen.kind) == count && seen.lengths.min == seen.lengths.max && length > 0;
  if (feature.fixed && length > 1) feature.shape = {length};
  return feature;
}

bool FitsArray(const SchemaFeature* declared, const FeatureStatistics& seen, uint64_t examples) {
  if (declared == nullptr || !declared->array || seen.kind != FeatureKind::kBytes) return false;
  const auto always = [](const SizeRange& range, uint64_t value) {
    return range.min == value && range.max == value;
  };
  return always(seen.lengths, 1) && always(seen.bytes.sizes, declared->array->bytes()) &&
         (declared->default_value || seen.examples_of(seen.kind) == examples);
}

}  // namespace

StatusOr<ProposedSchema> InferSchema(const Statistics& statistics, const Schema& declared) {
  if (statistics.examples == 0) {
    return FailedPrecondition("there are no examples to infer a schema from");
  }
  const auto list_key = [](const FeatureListStatistics& list) -> const std::string& {
    return list.step.key;
  };
  ProposedSchema proposal;
  std::vector<SchemaFeature> features;
  for (const FeatureStatistics& seen : statistics.features) {
    std::string why = WhyLeftOut(seen, "example");
    if (seen.examples_of(seen.kind) != statistics.examples &&
        std::ranges::binary_search(statistics.feature_lists, seen.key, {}, list_key)) {
      why = "a feature list has the same key";
    }
    if (!why.empty()) {
      proposal.notes.push_back(fmt::format("Feature {} is left out: {}.", Quote(seen.key), why));
    } else if (const SchemaFeature* array = declared.Find(seen.key);
               FitsArray(array, seen, statistics.examples)) {
      features.push_back(*array);
    } else {
      features.push_back(Propose(seen, statistics.examples));
    }
  }
  for (const FeatureListStatistics& list : statistics.feature_lists) {
    const FeatureStatistics& step = list.step;
    const bool taken =
        std::ranges::binary_search(statistics.features, step.key, {}, &FeatureStatistics::key);
    if (const std::string why =
            taken ? "a plain feature has the same key" : WhyLeftOut(step, "step");
        !why.empty()) {
      proposal.notes.push_back(
          fmt::format("Feature list {} is left out: {}.", Quote(step.key), why));
      continue;
    }
    SchemaFeature& feature = features.emplace_back(Propose(step, step.present));
    feature.list = true;
    feature.allow_missing = feature.fixed && list.present != statistics.examples;
  }
  if (features.empty()) {
    return FailedPrecondition("no feature has one kind in all examples, so there is no schema.{}",
                              proposal.notes.empty() ? "" : " " + proposal.notes[0]);
  }
  if (statistics.with_omitted_features > 0) {
    proposal.notes.push_back(fmt::format("Some features of {} are left out: there are too many.",
                                         Plural(statistics.with_omitted_features, "example")));
  }
  ASSIGN_OR_RETURN(proposal.schema, MakeSchema(std::move(features)));
  return proposal;
}

}  // namespace exampled
