#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/wire_format.h"

namespace exampled {

// Encodes a length-delimited field, for tests that write protobuf by hand.
inline std::string Field(uint32_t number, std::string_view bytes) {
  std::string field;
  AppendField(number, bytes, field);
  return field;
}

}  // namespace exampled
