// Conversion to UTF-8 of text in other encodings, such as the UTF-16 that PowerShell writes.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/io/input.h"

namespace exampled {

inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

// Makes a decoder for an encoding that iconv knows. What is invalid in that encoding becomes a byte
// that is invalid in UTF-8, so the caller can refuse that one line and go on.
std::unique_ptr<Input::Decoder> MakeTextDecoder(std::string encoding);

// Returns the encoding that a byte-order mark names, or "" for UTF-8's mark or for none.
std::string_view EncodingByMark(std::string_view start);

// Decodes the input if it starts with such a mark, which then becomes kUtf8Mark.
Status DecodeByMark(Input& input);

}  // namespace exampled
