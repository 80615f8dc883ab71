// A minted token is "ex1." and then, in base64url: a byte of flags, the u64 identity, the step, the
// parts that the flags name, and a u32 CRC-32C of all that. Numbers with no width are varints.
#include "storage/place.h"

#include <array>

#include <absl/strings/escaping.h>
#include <exampled/limits.h>

#include "proto/bytes.h"
#include "proto/names.h"
#include "proto/wire_format.h"
#include "storage/format.h"
#include "storage/order.h"

namespace exampled::storage {
namespace {

enum Flag : uint8_t {
  kRecord = 1,   // The record's position, unless it is step - 1 in arrival order.
  kSharded = 2,  // The shard's index and count.
  kLeased = 4,   // The cursor's id, and the u32 generation and reader.
  kFixed = 8,    // The fields of a ReadSpec, whose own flags are 16 and 128.
  kPinned = 32,
  kEnded = 64,
};

constexpr size_t kLongestPayload = 120;

bool RecordIsImplied(const Place& place) {
  return !place.lease && (!place.fixed || place.fixed->in_arrival_order());
}

template <typename T>
char* PutFixed(T value, char* to) {
  Put(value, to);
  return to + sizeof value;
}

// Reads zeros past the end. ParseMinted finds that out when it mints the place again.
class PayloadReader {
 public:
  explicit PayloadReader(std::string_view payload) : rest_(payload) {}

  uint64_t Varint() {
    uint64_t value = 0;
    return TakeVarint(rest_, value) ? value : 0;
  }

  std::optional<ReadSpec> Spec(uint8_t flags) { return ReadSpec::TakeFields(flags, rest_); }

  template <typename T>
  T Fixed() {
    if (rest_.size() < sizeof(T)) return 0;
    const T value = Load<T>(rest_.data());
    rest_.remove_prefix(sizeof(T));
    return value;
  }

 private:
  std::string_view rest_;
};

Place ReadPlace(PayloadReader in) {
  const auto flags = in.Fixed<uint8_t>();
  Place place{.identity = in.Fixed<uint64_t>(), .step = in.Varint()};
  if (flags & kSharded) {
    place.shard = {static_cast<uint32_t>(in.Varint()), static_cast<uint32_t>(in.Varint())};
  }
  if (flags & kLeased) place.lease = {in.Varint(), in.Fixed<uint32_t>(), in.Fixed<uint32_t>()};
  if (flags & kFixed) place.fixed = in.Spec(flags);
  if (flags & kRecord) place.record = RecordIsImplied(place) ? place.step - 1 : in.Varint();
  place.pinned = (flags & kPinned) != 0;
  place.ended = (flags & kEnded) != 0;
  return place;
}

// Anyone can compute a checksum, so nothing in a token is taken on trust.
bool IsSound(const Place& place) {
  return place.step <= Order::kInfinity && place.record.value_or(0) < kPositionLimit &&
         place.shard.index < place.shard.count && place.shard.count <= kMaxShards &&
         !(place.lease && place.fixed) && (place.fixed || !place.pinned);
}

// Two digits of base64url for each 12 bits.
constexpr std::array<std::array<char, 2>, 4096> kDigitPairs = [] {
  constexpr char kDigits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::array<std::array<char, 2>, 4096> pairs{};
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = {kDigits[i >> 6], kDigits[i & 63]};
  return pairs;
}();

// This runs for every record, and Abseil's encoder cannot write after a prefix. Three zeros must
// follow `payload`.
void WriteToken(std::string_view payload, std::string& token) {
  std::array<char, kMintedPrefix.size() + kLongestPayload / 3 * 4> text;
  char* out = text.data() + kMintedPrefix.copy(text.data(), kMintedPrefix.size());
  for (size_t i = 0; i < payload.size(); i += 3) {
    const uint32_t group = LoadBigEndian32(payload.data() + i);
    out = PutFixed(kDigitPairs[group >> 8 & 4095], PutFixed(kDigitPairs[group >> 20], out));
  }
  token.assign(text.data(), kMintedPrefix.size() + (payload.size() * 4 + 2) / 3);
}

}  // namespace

void Mint(const Place& place, std::string& token) {
  const bool sharded = place.shard.count != 1;
  std::array<char, kLongestPayload> payload;
  payload[0] = static_cast<char>((place.record ? kRecord : 0) | (sharded ? kSharded : 0) |
                                 (place.lease ? kLeased : 0) |
                                 (place.fixed ? kFixed | place.fixed->flags() : 0) |
                                 (place.pinned ? kPinned : 0) | (place.ended ? kEnded : 0));
  char* out = PutVarint(place.step, PutFixed(place.identity, &payload[1]));
  if (sharded) out = PutVarint(place.shard.count, PutVarint(place.shard.index, out));
  if (place.lease) {
    out = PutVarint(place.lease->cursor, out);
    out = PutFixed(place.lease->reader, PutFixed(place.lease->generation, out));
  }
  if (place.fixed) out = place.fixed->PutFields(out);
  if (place.record && !RecordIsImplied(place)) out = PutVarint(*place.record, out);
  out = PutFixed(Crc32c({payload.data(), out}), out);
  Put(uint32_t{0}, out);
  WriteToken({payload.data(), out}, token);
}

std::optional<Place> ParseMinted(std::string_view token) {
  std::string payload;
  if (!token.starts_with(kMintedPrefix) ||
      !absl::WebSafeBase64Unescape(
          {token.data() + kMintedPrefix.size(), token.size() - kMintedPrefix.size()}, &payload)) {
    return std::nullopt;
  }
  const Place place = ReadPlace(PayloadReader(payload));
  if (!IsSound(place)) return std::nullopt;
  // One comparison checks the checksum, the length and every spare bit.
  std::string again;
  Mint(place, again);
  return again == token ? std::optional(place) : std::nullopt;
}

}  // namespace exampled::storage
