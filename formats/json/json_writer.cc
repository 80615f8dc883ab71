#include "formats/json/json_writer.h"

#include <array>
#include <charconv>
#include <cmath>
#include <type_traits>

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "base/text.h"

namespace exampled {
namespace {

void AppendEscape(uint8_t character, std::string& to) {
  constexpr std::string_view kSpecial = "\"\\\n\r\t";
  constexpr std::string_view kLetters = "\"\\nrt";
  if (const size_t special = kSpecial.find(static_cast<char>(character));
      special != std::string_view::npos) {
    to += {'\\', kLetters[special]};
  } else {
    to += fmt::format("\\u{:04x}", character);
  }
}

}  // namespace

JsonWriter& JsonWriter::Literal(std::string_view text) {
  if (after_value_) to_ += ',';
  to_ += text;
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::Begin(char bracket) {
  if (after_value_) to_ += ',';
  to_ += bracket;
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::End(char bracket) {
  to_ += bracket;
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view name) {
  String(name);
  to_ += ':';
  after_value_ = false;
  return *this;
}

template <typename T>
JsonWriter& JsonWriter::Number(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return Quoted("NaN");
    if (std::isinf(value)) return Quoted(value < 0 ? "-Infinity" : "Infinity");
  }
  std::array<char, 32> buffer;
  const char* const end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr;
  const std::string_view text(buffer.data(), end - buffer.data());
  Literal(text);
  if (std::is_floating_point_v<T> && text.find_first_of(".e") == std::string_view::npos) {
    to_ += ".0";
  }
  return *this;
}

JsonWriter& JsonWriter::Int(int64_t value) { return Number(value); }
JsonWriter& JsonWriter::Uint(uint64_t value) { return Number(value); }
JsonWriter& JsonWriter::Float(float value) { return Number(value); }
JsonWriter& JsonWriter::Double(double value) { return Number(value); }

JsonWriter& JsonWriter::String(std::string_view text) {
  return IsUtf8(text) ? Quoted(text) : Quoted(Printable(text));
}

JsonWriter& JsonWriter::Bytes(std::string_view bytes) {
  return IsUtf8(bytes) ? Quoted(bytes) : Base64(bytes);
}

JsonWriter& JsonWriter::Base64(std::string_view bytes) {
  Literal(R"({"b64":")");
  to_.append(absl::Base64Escape({bytes.data(), bytes.size()})).append("\"}");
  return *this;
}

JsonWriter& JsonWriter::Quoted(std::string_view utf8) {
  Begin('"');
  size_t copied = 0;
  for (size_t i = 0; i < utf8.size(); ++i) {
    const auto byte = static_cast<uint8_t>(utf8[i]);
    // The C1 controls, U+0080 to U+009F, are 0xc2 followed by their own number.
    const bool c1 = byte == 0xc2 && static_cast<uint8_t>(utf8[i + 1]) < 0xa0;
    if (byte >= ' ' && byte != '"' && byte != '\\' && byte != 0x7f && !c1) continue;
    to_ += utf8.substr(copied, i - copied);
    if (c1) ++i;
    AppendEscape(utf8[i], to_);
    copied = i + 1;
  }
  to_ += utf8.substr(copied);
  return End('"');
}

}  // namespace exampled
