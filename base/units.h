// Parsers for the numbers, durations and sizes in options and configuration files.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"

namespace exampled {

// The caller puts the name of the option or key in front of an error.

// Parses a number from `least` to `most` that is written in digits only.
StatusOr<uint64_t> ParseWholeNumber(std::string_view text, uint64_t least, uint64_t most);

// Parses "30d", "1h30m" or "0.5s". The units are ms, s, m, h, d and w, and the limit is 100 years.
StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text);

// Parses "2GiB", "500 MB" or "1000". The units kB, MB, GB and TB are powers of 1000.
StatusOr<uint64_t> ParseByteSize(std::string_view text);

// Formats a duration so that ParseDuration can read it.
std::string FormatDuration(std::chrono::milliseconds duration);

}  // namespace exampled
