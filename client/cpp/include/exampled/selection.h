#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

namespace exampled {

using Time = std::chrono::system_clock::time_point;

// A time, or an age that is measured whenever a range opens.
using Moment = std::variant<Time, std::chrono::milliseconds>;

struct Shard {
  uint32_t index = 0;
  uint32_t count = 1;
};

inline constexpr uint32_t kForever = 0;

// Which records, in what order. The default is all that are there now, in order of arrival.
struct Selection {
  // Resume right after this token. It remembers its read's order, so nothing else need be set.
  std::string after = {};
  // Start where this cursor was last committed, and fence out its shard's earlier reader. A new
  // cursor remembers the options below, other than `follow` and `shard`.
  std::string cursor = {};
  // Wait for more records instead of ending.
  bool follow = false;
  // By arrival: at or after `since`, and before `until`.
  std::optional<Moment> since = {};
  std::optional<Moment> until = {};
  // The seed of a permutation of the whole range, different in each epoch.
  std::optional<uint64_t> shuffle = {};
  // A number, or kForever.
  std::optional<uint32_t> epochs = {};
  // After an end token, read the whole window again instead of what is new.
  bool replay = false;
  std::optional<Shard> shard = {};
  // A filter such as "label in (1, 3) and bucket(user, 100) < 90".
  std::string where = {};
};

// Cardinalities that are no number, as in tf.data.
inline constexpr int64_t kInfiniteCardinality = -1;
inline constexpr int64_t kUnknownCardinality = -2;

}  // namespace exampled
