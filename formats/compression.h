// Recognising and inflating gzip and zlib.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "formats/input.h"

namespace exampled {

enum class Compression : uint8_t { kNone, kGzip, kZlib };

// "none", "gzip" or "zlib"
std::string_view CompressionName(Compression compression);

// What the first two bytes suggest. Other data may start alike, so rule that out first.
Compression GuessCompression(std::string_view start);

// Inflates one or more members of gzip or zlib in constant memory. What precedes damage is
// delivered before the error.
std::unique_ptr<Input::Decoder> MakeInflater(Compression compression);

}  // namespace exampled
