// Conversion to UTF-8 of UTF-16 text, which PowerShell and Notepad write.
#pragma once

#include <bit>
#include <memory>

#include "formats/io/input.h"

namespace exampled {

// Makes the decoder. An unpaired surrogate becomes a byte that is invalid in UTF-8, so the caller
// can refuse that one line and go on.
std::unique_ptr<Input::Decoder> MakeUtf16Decoder(std::endian order);

}  // namespace exampled
