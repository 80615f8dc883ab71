// A minted token is "ex1." and then, in base64url: a byte of flags, the u64 identity, the step, the
// parts that the flags name, and a u32 CRC-32C of all that. Numbers with no width are varints.
#include "storage/read/resume_point.h"

#include <array>

#include <absl/strings/escaping.h>
#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/crc32c.h"
#include "base/names.h"
#include "base/wire_format.h"
#include "storage/sqlite/format.h"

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
constexpr size_t kLongestToken = kMintedPrefix.size() + kLongestPayload / 3 * 4;

bool RecordIsImplied(const ResumePoint& point) {
  return !point.lease && (!point.fixed || point.fixed->in_arrival_order());
}

template <typename T>
char* PutFixed(T value, char* to) {
  Put(value, to);
  return to + sizeof value;
}

// A parser of a token's payload. It returns zeros past the end, which ParseMinted detects when it
// mints the resume point again and compares the tokens.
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

ResumePoint ReadResumePoint(PayloadReader in) {
  const auto flags = in.Fixed<uint8_t>();
  ResumePoint point{.identity = in.Fixed<uint64_t>(), .step = in.Varint()};
  if (flags & kSharded) {
    point.shard = {static_cast<uint32_t>(in.Varint()), static_cast<uint32_t>(in.Varint())};
  }
  if (flags & kLeased) point.lease = {in.Varint(), in.Fixed<uint32_t>(), in.Fixed<uint32_t>()};
  if (flags & kFixed) point.fixed = in.Spec(flags);
  if (flags & kRecord) point.record = RecordIsImplied(point) ? point.step - 1 : in.Varint();
  point.pinned = (flags & kPinned) != 0;
  point.ended = (flags & kEnded) != 0;
  return point;
}

// Anyone can compute a checksum, so nothing in a token is taken on trust.
bool IsSound(const ResumePoint& point) {
  return point.step <= ReadSpec::kInfinity && point.record.value_or(0) < kPositionLimit &&
         point.shard.index < point.shard.count && point.shard.count <= kMaxShards &&
         !(point.lease && point.fixed) && (point.fixed || !point.pinned);
}

// This table maps each 12 bits to their two digits of base64url.
constexpr std::array<std::array<char, 2>, 4096> kDigitPairs = [] {
  constexpr char kDigits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::array<std::array<char, 2>, 4096> pairs{};
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = {kDigits[i >> 6], kDigits[i & 63]};
  return pairs;
}();

// Encodes the payload as a token. Abseil's encoder is not used, because this runs for every record
// and that one cannot write after a prefix. Three zero bytes must follow `payload` in memory.
void WriteToken(std::string_view payload, std::string& token) {
  std::array<char, kLongestToken> text;
  char* out = text.data() + kMintedPrefix.copy(text.data(), kMintedPrefix.size());
  for (size_t i = 0; i < payload.size(); i += 3) {
    const uint32_t group = LoadBigEndian32(payload.data() + i);
    out = PutFixed(kDigitPairs[group >> 8 & 4095], PutFixed(kDigitPairs[group >> 20], out));
  }
  token.assign(text.data(), kMintedPrefix.size() + (payload.size() * 4 + 2) / 3);
}

}  // namespace

void Mint(const ResumePoint& point, std::string& token) {
  const bool sharded = point.shard.count != 1;
  std::array<char, kLongestPayload> payload;
  payload[0] = static_cast<char>((point.record ? kRecord : 0) | (sharded ? kSharded : 0) |
                                 (point.lease ? kLeased : 0) |
                                 (point.fixed ? kFixed | point.fixed->flags() : 0) |
                                 (point.pinned ? kPinned : 0) | (point.ended ? kEnded : 0));
  char* out = PutVarint(point.step, PutFixed(point.identity, &payload[1]));
  if (sharded) out = PutVarint(point.shard.count, PutVarint(point.shard.index, out));
  if (point.lease) {
    out = PutVarint(point.lease->cursor, out);
    out = PutFixed(point.lease->reader, PutFixed(point.lease->generation, out));
  }
  if (point.fixed) out = point.fixed->PutFields(out);
  if (point.record && !RecordIsImplied(point)) out = PutVarint(*point.record, out);
  out = PutFixed(Crc32c({payload.data(), out}), out);
  Put(uint32_t{0}, out);
  WriteToken({payload.data(), out}, token);
}

std::optional<ResumePoint> ParseMinted(std::string_view token) {
  // The buffers are kept, because an update of priorities parses hundreds of tokens.
  thread_local std::string payload;
  thread_local std::string again;
  if (!token.starts_with(kMintedPrefix) || token.size() > kLongestToken ||
      !absl::WebSafeBase64Unescape(
          {token.data() + kMintedPrefix.size(), token.size() - kMintedPrefix.size()}, &payload)) {
    return std::nullopt;
  }
  const ResumePoint point = ReadResumePoint(PayloadReader(payload));
  if (!IsSound(point)) return std::nullopt;
  // One comparison checks the checksum, the length and every spare bit.
  Mint(point, again);
  return again == token ? std::optional(point) : std::nullopt;
}

}  // namespace exampled::storage
