// The meaning of a selection's `ordering`.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/message_declarations.h"
#include "base/status.h"
#include "storage/index/index_use.h"
#include "storage/read/read_spec.h"

namespace exampled::storage {

// An ordering that has been checked. Of the spec, only the options are set.
struct Ordering {
  IndexedSpec spec;
  IndexUse use;
};
StatusOr<Ordering> ParseOrdering(const wire::Ordering& ordering);

// Refuses a name that is empty, or too long for an index.
Status CheckFeatureName(std::string_view feature);
// Returns the value of IndexedSpec::feature for this name.
uint32_t FeatureChecksum(std::string_view feature);

}  // namespace exampled::storage
