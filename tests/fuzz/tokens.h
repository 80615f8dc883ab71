// Minted tokens, which are part of the target options.
#pragma once

#include "tests/fuzz/target.h"

namespace exampled::fuzz {

// Tries the input as a token, as a payload that is given its right checksum, and as a place.
void CheckTokens(std::string_view input);
Strings TokenSeeds();

}  // namespace exampled::fuzz
