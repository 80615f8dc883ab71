#include "base/text.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <google/protobuf/stubs/common.h>
#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <utf8_validity.h>
#endif

namespace exampled {
namespace {

constexpr size_t kLongestQuote = 200;

// Returns the length of the printable character that `bytes` starts with, or 0 if there is none.
size_t PrintableLength(std::string_view bytes) {
  const auto first = static_cast<uint8_t>(bytes[0]);
  if (first < 0x80) return first >= 0x20 && first != 0x7f ? 1 : 0;
  const size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  if (length > bytes.size() || !IsUtf8(bytes.substr(0, length))) return 0;
  const bool c1_control = first == 0xc2 && static_cast<uint8_t>(bytes[1]) < 0xa0;
  return c1_control ? 0 : length;
}

}  // namespace

bool IsUtf8(std::string_view bytes) {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  return utf8_range::IsStructurallyValid(bytes);
#else
  return google::protobuf::internal::IsStructurallyValidUTF8(bytes.data(),
                                                             static_cast<int>(bytes.size()));
#endif
}

std::string Printable(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const size_t length = PrintableLength(bytes);
    if (length == 0) text += fmt::format("\\x{:02x}", static_cast<uint8_t>(bytes[0]));
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

std::string Quote(std::string_view bytes) {
  return fmt::format("\"{}{}\"", Printable(bytes.substr(0, kLongestQuote)),
                     bytes.size() > kLongestQuote ? "..." : "");
}

std::string Commas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string Plural(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", Commas(number), noun, number == 1 ? "" : "s");
}

std::string ByteSize(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

}  // namespace exampled
