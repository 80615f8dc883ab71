#include "storage/read/read_spec.h"

#include <array>

#include "base/wire_format.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {

char* ReadSpec::PutFields(char* to) const {
  to = PutVarint(epochs, PutVarint(range.size(), PutVarint(range.begin, to)));
  return seed ? PutVarint(*seed, to) : to;
}

std::optional<ReadSpec> ReadSpec::TakeFields(uint8_t flags, std::string_view& from) {
  uint64_t begin = 0;
  uint64_t size = 0;
  uint64_t epochs = 0;
  if (!TakeVarint(from, begin) || !TakeVarint(from, size) || !TakeVarint(from, epochs) ||
      begin > kPositionLimit || size > kPositionLimit - begin || epochs > UINT32_MAX) {
    return std::nullopt;
  }
  ReadSpec spec{.range = {begin, begin + size}, .epochs = static_cast<uint32_t>(epochs)};
  if ((flags & kShuffledFlag) != 0 && !TakeVarint(from, spec.seed.emplace())) return std::nullopt;
  return spec;
}

std::string ReadSpec::Encode() const {
  std::array<char, 1 + kMaxFieldBytes> bytes{static_cast<char>(flags())};
  return {bytes.data(), PutFields(&bytes[1])};
}

std::optional<ReadSpec> ReadSpec::Decode(std::string_view encoded) {
  if (encoded.empty()) return std::nullopt;
  std::string_view fields = encoded.substr(1);
  const std::optional<ReadSpec> spec = TakeFields(static_cast<uint8_t>(encoded[0]), fields);
  // This comparison catches unknown flags and extra fields.
  return spec && spec->Encode() == encoded ? spec : std::nullopt;
}

}  // namespace exampled::storage
