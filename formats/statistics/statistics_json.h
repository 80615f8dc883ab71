// Conversion of feature statistics to JSON.
#pragma once

#include <string>

#include "formats/statistics/statistics.h"

namespace exampled {

// Returns the document that `examplectl describe --json` prints.
std::string StatisticsJson(const Statistics& statistics);

}  // namespace exampled
