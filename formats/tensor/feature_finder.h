// A lookup of all of a schema's features in one pass over an example.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "formats/example/example.h"
#include "formats/tensor/schema.h"

namespace exampled {

// The result of looking up one feature in an example.
struct FoundFeature {
  // These two work like the methods of FeatureView that have the same names.
  template <typename Visit>
  void ForEachRun(Visit&& visit) const {
    if (is_one_run) [[likely]] {
      visit(run);
    } else {
      view.ForEachRun(visit);
    }
  }
  size_t size() const;

  static FoundFeature Of(const FeatureView& view) { return {.kind = view.kind(), .view = view}; }

  // This is kNone if the feature is missing or has no kind. The next three then mean nothing.
  FeatureKind kind = FeatureKind::kNone;
  // Most features store their values in a single run. It is then in `run`, and `view` is not set.
  bool is_one_run = false;
  std::string_view run;
  FeatureView view;
  // The feature list with the same key, if there is one.
  std::optional<FeatureListView> list;
};

// Finds a schema's features in one example after another. It is not thread-safe.
//
// A producer usually writes its keys in the same order each time. The finder therefore predicts
// each key from the one before, and uses its hash table only when the prediction is wrong.
class FeatureFinder {
 public:
  explicit FeatureFinder(const Schema& schema);
  FeatureFinder(FeatureFinder&&) noexcept;
  FeatureFinder& operator=(FeatureFinder&&) noexcept;
  ~FeatureFinder();

  // Returns a result for each of the schema's features, valid until the next call. The example must
  // be valid. If a key is repeated, the last feature counts; but as in TensorFlow, a fixed-length
  // feature ignores repeats that have no kind.
  std::span<const FoundFeature> Find(std::string_view example);

  // Returns whether the last Find set any result's `list`.
  bool found_lists() const { return found_lists_; }

 private:
  void FindLists(std::string_view example);

  bool found_lists_ = false;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace exampled
