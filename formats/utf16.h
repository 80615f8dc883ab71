// UTF-16 text, which PowerShell and Notepad write, as UTF-8.
#pragma once

#include <bit>
#include <memory>

#include "formats/input.h"

namespace exampled {

// Half a surrogate pair comes out as bytes that are not UTF-8, so only its own line is refused.
std::unique_ptr<Input::Decoder> MakeUtf16Decoder(std::endian order);

}  // namespace exampled
