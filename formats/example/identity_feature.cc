#include "formats/example/identity_feature.h"

#include "base/names.h"
#include "formats/example/example.h"
#include "formats/example/feature_encoding.h"

namespace exampled {
namespace {

std::string IdentityFeature(std::string_view identity) {
  std::string entry;
  AppendEntryStart(kIdentityKey, FeatureKind::kBytes, FieldSize(identity.size()), entry);
  AppendField(1, identity, entry);
  std::string features;
  AppendField(1, entry, features);
  return features;
}

}  // namespace

std::string WithIdentityFeature(std::string_view example, std::string_view identity) {
  return std::string(example) + IdentityFeature(identity);
}

RecordView WithoutIdentityFeature(std::string_view example) {
  // The identity would end where the example does, which rules out nearly all examples quickly.
  if (!EndsLikeIdentity(example)) return {example};
  std::string_view last;
  std::string_view rest = example;
  for (FieldReader field(example); field.Next(); rest = field.rest()) last = rest;
  if (!ValidateExample(last).ok()) return {example};
  std::string_view identity;
  ForEachFeature(last, [&](std::string_view /*key*/, const FeatureView& feature) {
    feature.ForEachBytes([&](std::string_view value) { identity = value; });
  });
  if (last == IdentityFeature(identity) && EndsLikeIdentity(identity))
    return {example.substr(0, example.size() - last.size()), identity};
  return {example};
}

}  // namespace exampled
