// What the programs need of protobuf's library besides parsing and serializing.
#pragma once

#include <cstdint>
#include <string_view>

namespace google::protobuf {
class Descriptor;
}  // namespace google::protobuf

namespace exampled {

// Keeps protobuf from printing a line for each malformed message, in the whole process.
void SilenceProtobufLog();

// Returns a generous estimate of the memory that a serialized message takes once it is parsed. That
// can be a hundred times its size, since two bytes can stand for a whole object.
uint64_t ParsedSize(std::string_view message, const google::protobuf::Descriptor& type);

}  // namespace exampled
