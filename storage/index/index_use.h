// What the store has to be told in order to index a feature.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace exampled::storage {

// The store's only knowledge of what an example contains. Any thread may call these functions.
struct FeatureValues {
  // Replaces `value` with bytes that are equal exactly where the feature's values are. Returns
  // false if the example lacks the feature.
  bool (*find)(std::string_view example, std::string_view feature, std::string& value) = nullptr;
  // Returns each value that a user may mean by this text.
  std::vector<std::string> (*named)(std::string_view text) = nullptr;
};

// What a request needs of a feature's index.
struct IndexUse {
  enum class Purpose {
    // The index may be dropped again to make room for another.
    kCounting,
    // Tokens will depend on the index, so it is kept.
    kReading,
    // The index is kept too, and no record may stop it from growing.
    kEviction,
  };
  // The weight of a value that has not been given one. Weights are in millionths.
  static constexpr uint64_t kUnitWeight = 1'000'000;

  // Returns a checksum of the weights, which is 0 only if there are none.
  uint32_t weighting() const;

  // The empty name stands for a feature that has the same value in every record.
  std::string feature;
  Purpose purpose = Purpose::kReading;
  // These are sorted by the names of their values.
  std::vector<std::pair<std::string, uint64_t>> weights;
};

}  // namespace exampled::storage
