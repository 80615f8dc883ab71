#pragma once

#include <string>
#include <string_view>

namespace exampled {

// Returns the bytes that pairs of hexadecimal digits stand for. Abseil's function for this differs
// between the versions that we support.
inline std::string FromHex(std::string_view digits) {
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += 2)
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(i, 2)), nullptr, 16));
  return bytes;
}

}  // namespace exampled
