// Decompression of zstd. It is apart from formats/io so that the client library needs no libzstd.
#pragma once

#include <memory>
#include <string_view>

#include "formats/io/input.h"

namespace exampled {

bool StartsLikeZstd(std::string_view start);

// Makes a decoder for one or more frames, whose window may take up to 128 MiB.
std::unique_ptr<Input::Decoder> MakeZstdDecoder();

}  // namespace exampled
