#pragma once

#include <string>

#include "formats/statistics.h"

namespace exampled {

// The document that `describe` gives.
std::string StatisticsJson(const Statistics& statistics);

}  // namespace exampled
