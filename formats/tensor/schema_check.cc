#include "formats/tensor/schema_check.h"

#include <optional>

#include "base/text.h"

namespace exampled {
namespace {

// Checks a plain feature that has a kind, or one step of a feature list.
std::optional<Misfit> ValuesMisfit(const SchemaFeature& feature, const FoundFeature& found) {
  if (found.kind == FeatureKind::kNone) {
    return feature.fixed && feature.length() != 0 ? std::optional(Misfit::kWrongLength)
                                                  : std::nullopt;
  }
  if (found.kind != feature.kind) return Misfit::kWrongKind;
  if (feature.fixed && found.size() != feature.length()) return Misfit::kWrongLength;
  bool fits = true;
  if (feature.array)
    found.ForEachRun([&](std::string_view bytes) { fits = feature.array->Fits(bytes); });
  return fits ? std::nullopt : std::optional(Misfit::kWrongLength);
}

// Returns the first step of a feature list that does not fit.
std::optional<FoundFeature> MisfitStep(const SchemaFeature& feature, const FeatureListView& list) {
  std::optional<FoundFeature> first;
  list.ForEachStep([&](const FeatureView& step) {
    if (!first && ValuesMisfit(feature, FoundFeature::Of(step))) first = FoundFeature::Of(step);
  });
  return first;
}

bool IsRequired(const SchemaFeature& feature) {
  return feature.fixed && (feature.list ? !feature.allow_missing : !feature.default_value);
}

std::optional<Misfit> FindMisfit(const SchemaFeature& feature, const FoundFeature& found) {
  if (feature.list && found.list) {
    const std::optional<FoundFeature> step = MisfitStep(feature, *found.list);
    return step ? ValuesMisfit(feature, *step) : std::nullopt;
  }
  if (found.kind != FeatureKind::kNone)
    return feature.list ? Misfit::kWrongForm : ValuesMisfit(feature, found);
  if (found.list) return Misfit::kWrongForm;
  return IsRequired(feature) ? std::optional(Misfit::kMissing) : std::nullopt;
}

std::string CountedValues(size_t count, FeatureKind kind) {
  return Plural(count, fmt::format("{} value", KindName(kind)));
}

std::string Expected(const SchemaFeature& feature) {
  if (feature.array) {
    return fmt::format("an array of {} as one string of {}", feature.array->Text(),
                       Plural(feature.array->bytes(), "byte"));
  }
  const std::string values = feature.fixed ? CountedValues(feature.length(), feature.kind)
                                           : fmt::format("{} values", KindName(feature.kind));
  return feature.list ? "a feature list with steps of " + values : values;
}

std::string FoundValues(const FoundFeature& found) {
  return found.kind == FeatureKind::kNone ? "no values" : CountedValues(found.size(), found.kind);
}

// Describes a feature that does not fit.
std::string Found(const SchemaFeature& feature, const FoundFeature& found) {
  if (feature.list && found.list)
    return "a step of " + FoundValues(MisfitStep(feature, *found.list).value_or(FoundFeature()));
  if (found.kind == FeatureKind::kNone) return found.list ? "a feature list" : "none";
  if (!feature.array || found.kind != FeatureKind::kBytes || found.size() != 1)
    return FoundValues(found);
  size_t bytes = 0;
  found.ForEachRun([&](std::string_view value) { bytes = value.size(); });
  return bytes == feature.array->bytes() ? "a boolean that is neither 0 nor 1"
                                         : "a string of " + Plural(bytes, "byte");
}

[[gnu::cold, gnu::noinline]] Status MisfitError(const SchemaFeature& feature,
                                                const FoundFeature& found, Misfit misfit) {
  if (misfit == Misfit::kMissing) {
    return InvalidArgument("is missing feature {}; the schema expects {}", Quote(feature.key),
                           Expected(feature));
  }
  if (misfit == Misfit::kWrongForm && !feature.list) {
    return InvalidArgument(
        "has {} as a feature list, and not as a plain feature; ask for it with Sequence in Python, "
        "or under feature_list_map in a schema's text",
        Quote(feature.key));
  }
  return InvalidArgument("has {} in {}feature {}; the schema expects {}", Found(feature, found),
                         misfit == Misfit::kWrongForm ? "the plain " : "", Quote(feature.key),
                         Expected(feature));
}

}  // namespace

std::string_view MisfitName(Misfit misfit) {
  constexpr std::array<std::string_view, 4> kNames = {"missing", "wrong_kind", "wrong_length",
                                                      "wrong_form"};
  return kNames[static_cast<size_t>(misfit)];
}

Status CheckFit(const Schema& schema, std::span<const FoundFeature> found) {
  const FoundFeature* next = found.data();
  for (const SchemaFeature& feature : schema.features) {
    if (const std::optional<Misfit> misfit = FindMisfit(feature, *next))
      return MisfitError(feature, *next, *misfit);
    ++next;
  }
  return OkStatus();
}

Status SchemaChecker::Check(std::string_view example) {
  const FoundFeature* next = finder_.Find(example).data();
  for (const SchemaFeature& feature : schema_.features) {
    const FoundFeature& found = *next++;
    const std::optional<Misfit> misfit = FindMisfit(feature, found);
    if (misfit && (misfit != Misfit::kWrongForm || feature.list || IsRequired(feature)))
      return MisfitError(feature, found, *misfit);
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
               .found = Found(feature, found[i]),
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
