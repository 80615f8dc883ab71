#include "formats/utf16.h"

#include <cstdint>

#include <rapidjson/encodings.h>

namespace exampled {
namespace {

constexpr size_t kUnitBytes = 2;
constexpr size_t kLongestCharacter = 4;

bool IsHighSurrogate(uint32_t unit) { return (unit & 0xfc00) == 0xd800; }
bool IsLowSurrogate(uint32_t unit) { return (unit & 0xfc00) == 0xdc00; }

// The output stream that RapidJSON's encoder writes to.
struct Filling {
  void Put(char byte) { to[size++] = byte; }

  std::span<char> to;
  size_t size = 0;
};

class Utf16Decoder : public Input::Decoder {
 public:
  explicit Utf16Decoder(std::endian order) : high_byte_(order == std::endian::little ? 1 : 0) {}

  StatusOr<size_t> Decode(Input& from, std::span<char> to) override {
    ASSIGN_OR_RETURN(const bool more, from.Fill(kUnitBytes));
    if (more && !HasCharacter(from)) RETURN_IF_ERROR(from.Fill(2 * kUnitBytes).status());
    if (from.buffered().empty()) return 0;
    if (!HasCharacter(from)) return DataLoss("the UTF-16 text ends in half a character");
    Filling filling = {to};
    while (HasCharacter(from) && filling.size + kLongestCharacter <= to.size()) {
      uint32_t character = NextUnit(from);
      from.Consume(kUnitBytes);
      if (IsHighSurrogate(character) && IsLowSurrogate(NextUnit(from))) {
        character = 0x10000 + ((character & 0x3ff) << 10 | (NextUnit(from) & 0x3ff));
        from.Consume(kUnitBytes);
      }
      rapidjson::UTF8<>::Encode(filling, character);
    }
    return filling.size;
  }

 private:
  uint32_t NextUnit(const Input& from) const {
    const std::string_view bytes = from.buffered();
    return static_cast<uint8_t>(bytes[high_byte_]) << 8 |
           static_cast<uint8_t>(bytes[1 - high_byte_]);
  }

  bool HasCharacter(const Input& from) const {
    const size_t units = from.buffered().size() / kUnitBytes;
    return units >= 2 || (units == 1 && !IsHighSurrogate(NextUnit(from)));
  }

  size_t high_byte_;
};

}  // namespace

std::unique_ptr<Input::Decoder> MakeUtf16Decoder(std::endian order) {
  return std::make_unique<Utf16Decoder>(order);
}

}  // namespace exampled
