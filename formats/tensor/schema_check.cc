#include "formats/tensor/schema_check.h"

#include <optional>

#include "base/text.h"

namespace exampled {
namespace {

std::optional<Misfit> FindMisfit(const SchemaFeature& feature, const FoundFeature& found) {
  if (found.kind == FeatureKind::kNone) {
    if (feature.fixed && !feature.default_value) return Misfit::kMissing;
  } else if (found.kind != feature.kind) {
    return Misfit::kWrongKind;
  } else if (feature.fixed && found.size() != feature.length()) {
    return Misfit::kWrongLength;
  }
  return std::nullopt;
}

std::string CountedValues(size_t count, FeatureKind kind) {
  return Plural(count, fmt::format("{} value", KindName(kind)));
}

std::string Expected(const SchemaFeature& feature) {
  if (feature.fixed) return CountedValues(feature.length(), feature.kind);
  return fmt::format("{} values", KindName(feature.kind));
}

std::string Found(const FoundFeature& found) {
  return found.kind == FeatureKind::kNone ? "none" : CountedValues(found.size(), found.kind);
}

}  // namespace

std::string_view MisfitName(Misfit misfit) {
  constexpr std::array<std::string_view, 3> kNames = {"missing", "wrong_kind", "wrong_length"};
  return kNames[static_cast<size_t>(misfit)];
}

Status MisfitError(const SchemaFeature& feature, const FoundFeature& found) {
  if (found.kind == FeatureKind::kNone) {
    return InvalidArgument("is missing feature {}; the schema expects {}", Quote(feature.key),
                           Expected(feature));
  }
  return InvalidArgument("has {} in feature {}; the schema expects {}", Found(found),
                         Quote(feature.key), Expected(feature));
}

Status SchemaChecker::Check(std::string_view example) {
  const FoundFeature* found = finder_.Find(example).data();
  for (const SchemaFeature& feature : schema_.features) {
    if (FindMisfit(feature, *found)) return MisfitError(feature, *found);
    ++found;
  }
  return OkStatus();
}

void MisfitCollector::Add(std::string_view example, std::string_view token) {
  const std::span<const FoundFeature> found = finder_.Find(example);
  bool fits = true;
  for (size_t i = 0; i < found.size(); ++i) {
    const SchemaFeature& feature = schema_.features[i];
    const std::optional<Misfit> misfit = FindMisfit(feature, found[i]);
    if (!misfit) continue;
    fits = false;
    FeatureMisfit& tally = misfits_[i][static_cast<size_t>(*misfit)];
    if (tally.count == 0) {
      tally = {.key = feature.key,
               .misfit = *misfit,
               .expected = Expected(feature),
               .found = Found(found[i]),
               .token = std::string(token)};
    }
    ++tally.count;
  }
  ++totals_.examples;
  if (!fits) ++totals_.misfit_examples;
}

FitReport MisfitCollector::Result() const {
  FitReport report = totals_;
  for (const auto& of_feature : misfits_) {
    for (const FeatureMisfit& tally : of_feature) {
      if (tally.count > 0) report.misfits.push_back(tally);
    }
  }
  return report;
}

}  // namespace exampled
