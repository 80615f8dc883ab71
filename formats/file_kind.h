// Telling people what a file is when it is not what they thought.
#pragma once

#include <string_view>

namespace exampled {

// Whether a file starts with no control characters but tabs and line breaks.
bool LooksLikeText(std::string_view start);

// What a file that starts with these bytes seems to be, to follow "it seems to be": "a zip
// archive; unpack it first". Empty if there is no telling. Not for gzip or zlib, which are read.
std::string_view GuessFileKind(std::string_view start);

}  // namespace exampled
