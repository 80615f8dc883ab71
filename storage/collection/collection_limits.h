#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace exampled::storage {

// The configured limits on what a collection may keep. config/exampled.toml describes each one.
struct CollectionLimits {
  // When one of these is exceeded, the oldest records or tokens are removed.
  std::optional<int64_t> max_age_ms;
  std::optional<uint64_t> max_bytes;
  std::optional<uint64_t> max_token_bytes;
  // When one of these is reached, a user's new sources or larger cursor states are refused.
  std::optional<uint64_t> max_source_bytes;
  std::optional<uint64_t> max_total_state_bytes;

  // The default leaves room for a UUID with each example of 30 bytes, and for kRememberedTokens
  // UUIDs in the smallest collection.
  std::optional<uint64_t> token_quota() const {
    if (max_token_bytes || !max_bytes) return max_token_bytes;
    return std::max<uint64_t>(12 << 20, 8 * std::min(*max_bytes, UINT64_MAX / 16));
  }
  // The default holds the names of 100,000 imported files.
  uint64_t source_quota() const { return max_source_bytes.value_or(32 << 20); }
  uint64_t state_quota() const { return max_total_state_bytes.value_or(256 << 20); }

  bool expires() const { return max_age_ms || token_quota(); }
};

}  // namespace exampled::storage
