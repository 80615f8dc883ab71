#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

namespace exampled::storage {

// The configured limits on what a collection may keep. config/exampled.toml describes each one.
struct CollectionLimits {
  // When one of these is exceeded, records or tokens are removed.
  std::optional<int64_t> max_age_ms;
  std::optional<uint64_t> max_bytes;
  std::optional<uint64_t> max_records;
  std::optional<uint64_t> max_token_bytes;
  // These choose the records that go when there are too many, which are otherwise the oldest. See
  // storage/maintenance/eviction.h.
  bool reservoir = false;
  std::string keep_by;
  // When one of these is reached, a user's new sources or larger cursor states are refused.
  std::optional<uint64_t> max_source_bytes;
  std::optional<uint64_t> max_state_bytes;
  std::optional<uint64_t> max_total_state_bytes;
  // This is no limit, but it goes wherever they do.
  bool compress = false;

  // The tokens of live records. Passing this costs records that are within `max_bytes`, so the
  // default is reached only by tokens that are over ten times as large as their examples.
  std::optional<uint64_t> live_token_quota() const { return TokenQuota(32, 2 << 20); }
  // Markers and retired tokens. The default holds kRememberedTokens UUIDs in any collection.
  std::optional<uint64_t> other_token_quota() const { return TokenQuota(4, 10 << 20); }
  // The default holds the names of 100,000 imported files.
  uint64_t source_quota() const { return max_source_bytes.value_or(32 << 20); }
  uint64_t state_limit() const { return max_state_bytes.value_or(256 << 20); }
  // The default holds one state of the largest size, and 256 MiB of others.
  uint64_t state_quota() const {
    return max_total_state_bytes.value_or(state_limit() + (256 << 20));
  }

  bool has_quota() const { return max_bytes || max_records || max_token_bytes; }
  bool expires() const { return max_age_ms || has_quota(); }
  bool evicts() const { return reservoir || !keep_by.empty(); }

  // Half of `max_token_bytes`, or by default a multiple of `max_bytes` that is at least `least`.
  std::optional<uint64_t> TokenQuota(uint64_t multiple, uint64_t least) const {
    if (max_token_bytes) return *max_token_bytes / 2;
    if (!max_bytes) return std::nullopt;
    return std::max(least, multiple * std::min(*max_bytes, UINT64_MAX / multiple));
  }
};

}  // namespace exampled::storage
