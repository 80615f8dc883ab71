#include "tests/fuzz/tokens.h"

#include <absl/strings/escaping.h>
#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/crc32c.h"
#include "base/names.h"
#include "storage/read/order.h"
#include "storage/read/resume_point.h"
#include "storage/sqlite/format.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

using storage::ResumePoint;

std::string Minted(const ResumePoint& point) {
  std::string token;
  storage::Mint(point, token);
  return token;
}

std::string Sealed(std::string payload) {
  AppendFixed(Crc32c(payload), payload);
  return std::string(kMintedPrefix) + absl::WebSafeBase64Escape(payload);
}

// The read that a token continues stays within its range.
void CheckOrder(const storage::ReadSpec& spec, uint64_t step) {
  const storage::Range indexes = spec.indexes();
  EXPECT(indexes.begin <= indexes.end && indexes.end <= storage::ReadSpec::kInfinity);
  EXPECT(spec.span().begin <= spec.range.begin);
  if (indexes.Contains(step) && !spec.indexed)
    EXPECT(spec.range.Contains(storage::Traversal::Of(spec)->PositionAt(step)));
}

void CheckToken(const std::string& token, size_t spot) {
  const std::optional<ResumePoint> point = storage::ParseMinted(token);
  if (!point) return;
  EXPECT(Minted(*point) == token);
  EXPECT(point->shard.index < point->shard.count && point->shard.count <= kMaxShards);
  EXPECT(point->record.value_or(0) < storage::kPositionLimit);
  if (point->fixed) CheckOrder(*point->fixed, point->step);
  EXPECT(!storage::ParseMinted(token.substr(0, spot % token.size())));
  std::string garbled = token;
  garbled[spot % token.size()] ^= 1;
  EXPECT(!storage::ParseMinted(garbled));
}

// Any resume point that a read can be at comes back from its token.
void CheckResumePoint(std::string bytes) {
  bytes.resize(8 * sizeof(uint64_t));
  const auto word = [&](size_t i) { return Load<uint64_t>(&bytes[8 * i]); };
  const auto has = [&](int bit) { return (word(0) >> bit & 1) != 0; };
  ResumePoint point{
      .identity = word(1), .step = word(2) % storage::kPositionLimit, .ended = has(0)};
  point.shard.count = 1 + word(3) % kMaxShards;
  point.shard.index = (word(3) >> 32) % point.shard.count;
  if (has(1)) {
    point.lease = {word(4), static_cast<uint32_t>(word(5)), static_cast<uint32_t>(word(5) >> 32)};
  } else if (has(2)) {
    const uint64_t end = word(4) % storage::kPositionLimit;
    point.fixed = {.range = {word(5) % (end + 1), end},
                   .epochs = static_cast<uint32_t>(word(0) >> 32)};
    point.pinned = has(3);
    if (has(4)) point.fixed->seed = word(6);
    if (has(6)) {
      point.fixed->indexed = {.kind = storage::IndexedSpec::Kind::kWindows,
                              .feature = static_cast<uint32_t>(word(6)),
                              .length = static_cast<uint32_t>(1 + word(7) % kMaxWindowLength),
                              .stride = static_cast<uint32_t>(word(7) >> 32 | 1),
                              .oldest = word(6) % (point.fixed->range.begin + 1),
                              .version = word(2) % storage::kPositionLimit,
                              .size = word(1) % storage::kPositionLimit};
    }
  }
  const bool plain = !point.lease && (!point.fixed || point.fixed->in_arrival_order());
  if (!plain) point.step = word(2) % storage::ReadSpec::kInfinity;
  if (has(5)) {
    point.record = plain ? point.step++ : word(7) % storage::kPositionLimit;
  }
  EXPECT(storage::ParseMinted(Minted(point)) == point);
}

}  // namespace

void CheckTokens(std::string_view input) {
  const size_t spot = Crc32c(input);
  CheckToken(std::string(input), spot);
  CheckToken(Sealed(std::string(input)), spot);
  CheckResumePoint(std::string(input));
}

Strings TokenSeeds() {
  Strings seeds;
  for (const ResumePoint& point : {
           ResumePoint{.identity = 1, .step = 8, .record = 7},
           ResumePoint{
               .identity = 2, .step = 300, .record = 5, .shard = {1, 3}, .lease = {{4, 1, 2}}},
           ResumePoint{.identity = 3, .step = 9, .fixed = {{{10, 500}, 42, 3}}},
           ResumePoint{.identity = 4, .fixed = {{.range = {0, 70}}}, .pinned = true},
       }) {
    const std::string token = Minted(point);
    std::string payload;
    EXPECT(absl::WebSafeBase64Unescape(token.substr(kMintedPrefix.size()), &payload));
    payload.resize(payload.size() - sizeof(uint32_t));
    EXPECT(Sealed(payload) == token);
    seeds.insert(seeds.end(), {token, payload});
  }
  return seeds;
}

}  // namespace exampled::fuzz
