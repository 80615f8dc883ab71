// Guesses at a file's format, for the error message when a user gives the wrong file.
#pragma once

#include <string_view>

namespace exampled {

// Returns whether a file's first bytes have no control characters other than tabs and line breaks.
bool LooksLikeText(std::string_view start);

// Returns whether the bytes look like text, and not like any known kind of text but CSV and JSON.
bool MayBeTable(std::string_view start);

// Describes a file from its first bytes, in words that complete "it seems to be", such as "a zip
// archive; unpack it first". Returns "" if it cannot tell. It does not know gzip and zlib, because
// the readers decompress those.
std::string_view GuessFileKind(std::string_view start);

}  // namespace exampled
