// Detection and decompression of gzip and zlib data.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "formats/io/input.h"

namespace exampled {

enum class Compression : uint8_t { kNone, kGzip, kZlib };

// Returns "none", "gzip" or "zlib".
std::string_view CompressionName(Compression compression);

// Guesses from a file's first two bytes. Other formats can start with the same bytes, so the caller
// should rule those out first.
Compression GuessCompression(std::string_view start);

// Makes a decoder that decompresses one or more concatenated streams in constant memory. If the
// data is damaged, it delivers what precedes the damage and then fails.
std::unique_ptr<Input::Decoder> MakeInflater(Compression compression);

}  // namespace exampled
