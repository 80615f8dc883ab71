// Functions that validate and read a serialized tf.Example in place, without copying or allocating.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/status.h"
#include "base/wire_format.h"
#include "formats/example/feature_view.h"

namespace exampled {

// The error messages of these checks have no subject: the caller puts one such as "record 412" in
// front. They never quote the example, which is private.

// Fails if the size is over kMaxExampleBytes.
Status CheckExampleSize(size_t size);

// Succeeds exactly when the size is within the limit and protobuf accepts the bytes as an Example.
Status ValidateExample(std::string_view example);

// Does the same for a SequenceExample. A valid Example can fail this check, because to an Example
// the feature lists are an unknown field that may hold anything.
Status ValidateSequenceExample(std::string_view example);

// Calls `visit` with each serialized entry of the map in field `number` of an example. Field 1
// holds the features, and field 2 the feature lists.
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

// Returns the feature with this key in a valid example. Each call walks the whole example.
std::optional<FeatureView> FindFeature(std::string_view example, std::string_view key);

// A view of one of a SequenceExample's feature lists, which has a feature for each step.
class FeatureListView {
 public:
  // `entry` is a serialized entry of the FeatureLists map.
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

// Returns whether a valid example is also a valid SequenceExample with at least one feature list.
inline bool HasFeatureLists(std::string_view example) {
  bool found = false;
  ForEachMapEntry(example, 2, [&](std::string_view /*entry*/) { found = true; });
  return found && ValidateSequenceExample(example).ok();
}

// Calls `visit(std::string_view key, const FeatureListView&)` for each feature list, as
// ForEachFeature does for features. The example must have passed ValidateSequenceExample.
template <typename Visit>
void ForEachFeatureList(std::string_view example, Visit&& visit) {
  ForEachMapEntry(example, 2, [&](std::string_view entry) {
    const FeatureListView list(entry);
    visit(list.key(), list);
  });
}

}  // namespace exampled
