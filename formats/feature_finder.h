// Finding all of a schema's features in one walk over an example.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "formats/feature_view.h"
#include "formats/schema.h"

namespace exampled {

// What an example has under one key.
struct FoundFeature {
  // As FeatureView's.
  template <typename Visit>
  void ForEachRun(Visit&& visit) const {
    if (is_one_run) [[likely]] {
      visit(run);
    } else {
      view.ForEachRun(visit);
    }
  }
  size_t size() const;

  // kNone if the feature is missing or has no kind, and then nothing else is set.
  FeatureKind kind = FeatureKind::kNone;
  // Most features are one run of values, which spares a second walk through `view`.
  bool is_one_run = false;
  std::string_view run;
  FeatureView view;
};

// A producer writes its keys in one order, so the finder remembers which key followed which, and
// hashes a key only when that guess is wrong. Not thread-safe.
class FeatureFinder {
 public:
  explicit FeatureFinder(const Schema& schema);
  FeatureFinder(FeatureFinder&&) noexcept;
  FeatureFinder& operator=(FeatureFinder&&) noexcept;
  ~FeatureFinder();

  // One for each of the schema's features, until the next call. The example must be valid.
  // Of a repeated key the last counts, but as in TensorFlow a fixed-length feature skips any that
  // has no kind.
  std::span<const FoundFeature> Find(std::string_view example);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace exampled
