// The hash functions behind a filter's bucket(). Users' held-out splits depend on them, so they
// must never change.
#pragma once

#include <cstdint>
#include <optional>

#include "formats/example/feature_view.h"

namespace exampled {

uint64_t HashPosition(uint64_t position);

// Hashes a feature's whole list, so that a record falls in exactly one bucket. Returns nothing for
// an empty list. The hash depends on the kind and the values, not on the key or the encoding.
std::optional<uint64_t> HashFeature(const FeatureView& feature);

}  // namespace exampled
