#include "storage/read/read_spec.h"

#include <array>

#include <exampled/limits.h>

#include "base/wire_format.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

using Kind = IndexedSpec::Kind;

char* PutIndexed(const IndexedSpec& spec, Range range, char* to) {
  to = PutVarint(spec.feature, PutVarint(static_cast<uint8_t>(spec.kind), to));
  to = spec.kind == Kind::kWindows ? PutVarint(spec.stride, PutVarint(spec.length, to))
                                   : PutVarint(spec.weighting | spec.share, to);
  for (const uint64_t number : {range.begin - spec.oldest, spec.version, spec.size})
    to = PutVarint(number, to);
  return PutVarint(spec.digest, to);
}

std::optional<IndexedSpec> TakeIndexed(Range range, std::string_view& from) {
  bool sound = true;
  const auto take = [&](uint64_t least, uint64_t most) {
    uint64_t number = 0;
    sound &= TakeVarint(from, number) && number >= least && number <= most;
    return number;
  };
  IndexedSpec spec{.kind = static_cast<Kind>(take(1, 3))};
  spec.feature = take(0, UINT32_MAX);
  if (spec.kind == Kind::kBalance) spec.weighting = take(0, UINT32_MAX);
  if (spec.kind == Kind::kRehearsal) spec.share = take(0, IndexedSpec::kMaxShare);
  if (spec.kind == Kind::kWindows) {
    spec.length = take(1, kMaxWindowLength);
    spec.stride = take(1, UINT32_MAX);
  }
  spec.oldest = range.begin - take(0, range.begin);
  spec.version = take(0, kPositionLimit);
  spec.size = take(0, 100 * kPositionLimit);
  spec.digest = take(0, UINT32_MAX);
  return sound ? std::optional(spec) : std::nullopt;
}

}  // namespace

bool IndexedSpec::HasSameOptions(const IndexedSpec& other) const {
  return kind == other.kind && feature == other.feature && weighting == other.weighting &&
         length == other.length && stride == other.stride && share == other.share;
}

Range ReadSpec::indexes() const {
  if (in_arrival_order()) return range;
  const uint64_t size = epoch_size();
  if (size == 0) return {};
  return {0, endless() || size >= kInfinity / epochs ? kInfinity : size * epochs};
}

char* ReadSpec::PutFields(char* to) const {
  to = PutVarint(epochs, PutVarint(range.size(), PutVarint(range.begin, to)));
  if (seed) to = PutVarint(*seed, to);
  return indexed ? PutIndexed(*indexed, range, to) : to;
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
  if ((flags & kIndexedFlag) != 0 && !(spec.indexed = TakeIndexed(spec.range, from)))
    return std::nullopt;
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
