// The hashes behind a filter's bucket(). Users' held-out splits depend on them, so they never
// change.
#pragma once

#include <cstdint>
#include <optional>

#include "formats/feature_view.h"

namespace exampled {

uint64_t HashPosition(uint64_t position);

// One hash for the whole list, so that a record is in one bucket; none for an empty list. It
// depends on the kind and the values, not on the key or on how they were encoded.
std::optional<uint64_t> HashFeature(const FeatureView& feature);

}  // namespace exampled
