// Checking and walking a serialized tf.Example in place, with no copy and no allocation.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "formats/feature_view.h"
#include "proto/status.h"
#include "proto/wire_format.h"

namespace exampled {

// The messages of these checks follow a subject, as in "record 412 " + message, and never quote
// the example.

// OK if the size is within kMaxExampleBytes.
Status CheckExampleSize(size_t size);

// OK exactly when the size is within the limit and protobuf's parser accepts an Example.
Status ValidateExample(std::string_view example);

// The same for a SequenceExample. To an Example, feature lists are an unknown field that may hold
// anything, so a valid Example can fail this.
Status ValidateSequenceExample(std::string_view example);

// Visits the entries of the map in the example's field of this number, still encoded.
template <typename Visit>
void ForEachMapEntry(std::string_view example, uint32_t number, Visit&& visit) {
  for (FieldReader map(example); map.Next();) {
    if (map.tag() != Tag(number)) continue;
    for (FieldReader entry(map.bytes()); entry.Next();) {
      if (entry.tag() == Tag(1)) visit(entry.bytes());
    }
  }
}

// Calls `visit(std::string_view key, const FeatureView&)` for each feature of a valid example, in
// wire order. A key may come again: its later feature then replaces the earlier one.
template <typename Visit>
void ForEachFeature(std::string_view example, Visit&& visit) {
  ForEachMapEntry(example, 1, [&](std::string_view entry) {
    std::string_view key;
    const FeatureView feature = FeatureView::OfEntry(entry, key);
    visit(key, feature);
  });
}

// The feature of a valid example that has this key. Each call walks the whole example.
std::optional<FeatureView> FindFeature(std::string_view example, std::string_view key);

// One feature at each step of a sequence.
class FeatureListView {
 public:
  // Views an entry of FeatureLists' map.
  explicit FeatureListView(std::string_view entry) : entry_(entry) {}

  std::string_view key() const;

  // Calls `visit(const FeatureView&)` for each step.
  template <typename Visit>
  void ForEachStep(Visit&& visit) const {
    for (FieldReader list(entry_); list.Next();) {
      if (list.tag() != Tag(2)) continue;
      for (FieldReader step(list.bytes()); step.Next();) {
        if (step.tag() == Tag(1)) visit(FeatureView(step.bytes()));
      }
    }
  }

 private:
  std::string_view entry_;
};

// As ForEachFeature, with `visit(std::string_view key, const FeatureListView&)`, for an example
// that passed ValidateSequenceExample.
template <typename Visit>
void ForEachFeatureList(std::string_view example, Visit&& visit) {
  ForEachMapEntry(example, 2, [&](std::string_view entry) {
    const FeatureListView list(entry);
    visit(list.key(), list);
  });
}

}  // namespace exampled
