#include "formats/filter/bucket.h"

#include <bit>
#include <cmath>

#include "base/bytes.h"

namespace exampled {
namespace {

// Adding a constant keeps a series of zero words from leaving the hash at zero.
uint64_t HashCombine(uint64_t hash, uint64_t word) {
  return Mix64((hash ^ word) + 0x9e3779b97f4a7c15);
}

}  // namespace

uint64_t HashPosition(uint64_t position) { return HashCombine(HashCombine(0, 0), position); }

std::optional<uint64_t> HashFeature(const FeatureView& feature) {
  std::optional<uint64_t> hash;
  const uint64_t seed = HashCombine(0, static_cast<uint64_t>(feature.kind()));
  const auto absorb = [&](uint64_t word) { hash = HashCombine(hash.value_or(seed), word); };
  feature.ForEachInt64(absorb);
  feature.ForEachFloat([&](float value) {
    // 0.0 and -0.0 have the same hash, and so do all NaNs.
    absorb(std::isnan(value) ? 0x7fc00000 : value == 0 ? 0 : std::bit_cast<uint32_t>(value));
  });
  feature.ForEachBytes([&](std::string_view value) {
    absorb(value.size());
    for (; value.size() >= 8; value.remove_prefix(8)) absorb(Load<uint64_t>(value.data()));
    uint64_t tail = 0;
    if (value.copy(reinterpret_cast<char*>(&tail), sizeof tail) != 0) absorb(tail);
  });
  return hash;
}

}  // namespace exampled
