// Putting numbers and other people's bytes into messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace exampled {

// Whether protobuf accepts these bytes in a `string` field.
bool IsUtf8(std::string_view bytes);

// The text with control characters and stray bytes as \xNN, so that it is safe in a terminal or
// log.
std::string Printable(std::string_view bytes);

// Printable text in quotes, cut short if it is long.
std::string Quote(std::string_view bytes);

// "51,200"
std::string Commas(uint64_t number);

// "1 record", "2,000 records"
std::string Plural(uint64_t number, std::string_view noun);

// "512 B", "1.5 MiB"
std::string ByteSize(uint64_t bytes);

}  // namespace exampled
