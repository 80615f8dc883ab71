// Formatting of numbers and of untrusted bytes for messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace exampled {

// Returns whether the bytes are UTF-8, as protobuf requires of a `string` field.
bool IsUtf8(std::string_view bytes);

// Escapes control characters and invalid UTF-8 as \xNN, so that text is safe in a terminal or log.
std::string Printable(std::string_view bytes);

// Returns Printable(bytes) in quotes, truncated if it is long.
std::string Quote(std::string_view bytes);

// Returns text like "51,200".
std::string Commas(uint64_t number);

// Returns text like "1 record" or "2,000 records".
std::string Plural(uint64_t number, std::string_view noun);

// Returns text like "512 B" or "1.5 MiB".
std::string ByteSize(uint64_t bytes);

}  // namespace exampled
