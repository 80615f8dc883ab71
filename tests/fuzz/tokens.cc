#include "tests/fuzz/tokens.h"

#include <absl/strings/escaping.h>
#include <exampled/limits.h>

#include "proto/bytes.h"
#include "proto/names.h"
#include "storage/format.h"
#include "storage/order.h"
#include "storage/place.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

using storage::Place;

std::string Minted(const Place& place) {
  std::string token;
  storage::Mint(place, token);
  return token;
}

std::string Sealed(std::string payload) {
  AppendFixed(Crc32c(payload), payload);
  return std::string(kMintedPrefix) + absl::WebSafeBase64Escape(payload);
}

// The read that the place continues stays within its range.
void CheckOrder(const Place& place, storage::Range range) {
  storage::Order order(range, place.seed, place.epochs);
  const storage::Range indexes = order.indexes();
  EXPECT(indexes.begin <= indexes.end && indexes.end <= storage::Order::kInfinity);
  if (indexes.Contains(place.step)) EXPECT(range.Contains(order.PositionAt(place.step)));
}

void CheckToken(const std::string& token, size_t spot) {
  const std::optional<Place> place = storage::ParseMinted(token);
  if (!place) return;
  EXPECT(Minted(*place) == token);
  EXPECT(place->shard.index < place->shard.count && place->shard.count <= kMaxShards);
  EXPECT(place->record.value_or(0) < storage::kPositionLimit);
  if (place->range) CheckOrder(*place, *place->range);
  EXPECT(!storage::ParseMinted(token.substr(0, spot % token.size())));
  std::string garbled = token;
  garbled[spot % token.size()] ^= 1;
  EXPECT(!storage::ParseMinted(garbled));
}

// Any place that a read can be at comes back from its token.
void CheckPlace(std::string bytes) {
  bytes.resize(8 * sizeof(uint64_t));
  const auto word = [&](size_t i) { return Load<uint64_t>(&bytes[8 * i]); };
  const auto has = [&](int bit) { return (word(0) >> bit & 1) != 0; };
  Place place{.identity = word(1), .step = word(2) % storage::kPositionLimit, .ended = has(0)};
  place.shard.count = 1 + word(3) % kMaxShards;
  place.shard.index = (word(3) >> 32) % place.shard.count;
  if (has(1)) {
    place.lease = {word(4), static_cast<uint32_t>(word(5)), static_cast<uint32_t>(word(5) >> 32)};
  } else if (has(2)) {
    const uint64_t end = word(4) % storage::kPositionLimit;
    place.fixed = {.range = {word(5) % (end + 1), end},
                   .epochs = static_cast<uint32_t>(word(0) >> 32)};
    place.pinned = has(3);
    if (has(4)) place.fixed->seed = word(6);
  }
  const bool plain = !place.lease && (!place.fixed || place.fixed->in_arrival_order());
  if (!plain) place.step = word(2) % storage::Order::kInfinity;
  if (has(5)) {
    place.record = plain ? place.step++ : word(7) % storage::kPositionLimit;
  }
  EXPECT(storage::ParseMinted(Minted(place)) == place);
}

}  // namespace

void CheckTokens(std::string_view input) {
  const size_t spot = Crc32c(input);
  CheckToken(std::string(input), spot);
  CheckToken(Sealed(std::string(input)), spot);
  CheckPlace(std::string(input));
}

Strings TokenSeeds() {
  Strings seeds;
  for (const Place& place : {
           Place{.identity = 1, .step = 8, .record = 7},
           Place{.identity = 2, .step = 300, .record = 5, .shard = {1, 3}, .lease = {{4, 1, 2}}},
           Place{.identity = 3, .step = 9, .fixed = {{{10, 500}, 42, 3}}},
           Place{.identity = 4, .fixed = {{.range = {0, 70}}}, .pinned = true},
       }) {
    const std::string token = Minted(place);
    std::string payload;
    EXPECT(absl::WebSafeBase64Unescape(token.substr(kMintedPrefix.size()), &payload));
    payload.resize(payload.size() - sizeof(uint32_t));
    EXPECT(Sealed(payload) == token);
    seeds.insert(seeds.end(), {token, payload});
  }
  return seeds;
}

}  // namespace exampled::fuzz
