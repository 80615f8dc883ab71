// Quantities as people write them in options and configuration.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "proto/status.h"

namespace exampled {

// Errors read on from the name of the option or key.

// Digits only.
StatusOr<uint64_t> ParseWholeNumber(std::string_view text, uint64_t least, uint64_t most);

// "30d", "1h30m", "0.5s"; the units are ms, s, m, h, d and w. At most 100 years.
StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text);

// "2GiB", "500 MB", "1000"; kB, MB, GB and TB are powers of 1000.
StatusOr<uint64_t> ParseByteSize(std::string_view text);

// In a form that ParseDuration takes.
std::string FormatDuration(std::chrono::milliseconds duration);

}  // namespace exampled
