// The comparison of two sets of examples, feature by feature.
#pragma once

#include <cstddef>
#include <string>

#include "formats/statistics/statistics.h"

namespace exampled {

// The statistics to compare should have this many of each feature's most frequent values.
inline constexpr size_t kValuesToCompare = 128;

// Returns the document that `examplectl describe --compare --json` prints. It ranks the features by
// drift, which is the total variation distance between their two histograms. A record that lacks a
// feature counts as having one more value of it.
std::string DriftJson(const Statistics& selected, const Statistics& baseline);

}  // namespace exampled
