// The types that say which records of a collection a call applies to.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>

namespace exampled {

using Time = std::chrono::system_clock::time_point;

// A point in time, given either absolutely or as an age. An age is measured back from the present
// each time a read opens a new range.
using Moment = std::variant<Time, std::chrono::milliseconds>;

// One of `count` disjoint parts of a read, numbered from 0. The shards take the records in turn.
struct Shard {
  uint32_t index = 0;
  uint32_t count = 1;
};

// The value of Selection::epochs that repeats the range without end.
inline constexpr uint32_t kForever = 0;

// Says which records to read, and in what order. The default is every record that is stored now, in
// order of arrival. The span of the collection that a read covers is called its range.
struct Selection {
  // Resumes right after this token. A token from a read remembers that read's range, seed, epochs
  // and shard, so they need not be repeated. It does not hold `where`, nor `until` in a read in
  // order of arrival, so give those again.
  std::string after = {};
  // Names a cursor, which is a resume point that the daemon stores. The read starts where the
  // cursor was last committed, and fences out the earlier reader of the same shard, which can then
  // no longer commit. A new cursor remembers the options below, except for `follow` and `shard`.
  std::string cursor = {};
  // Makes the read wait for more records instead of ending.
  bool follow = false;
  // Selects only the records that arrived at or after `since`, and before `until`.
  std::optional<Moment> since = {};
  std::optional<Moment> until = {};
  // Shuffles the whole range with this seed. The permutation is different in each epoch.
  std::optional<uint64_t> shuffle = {};
  // The number of passes over the range, or kForever. The default is one.
  std::optional<uint32_t> epochs = {};
  // Applies when resuming after an end token, which a finished read returns. The read then covers
  // everything between `since` and `until` again, instead of only the records that are new.
  bool replay = false;
  // Reads only this shard. Shards that are shuffled or have several epochs need a cursor, or a
  // token from Client::Pin.
  std::optional<Shard> shard = {};
  // A filter such as "label in (1, 3) and bucket(user, 100) < 90".
  std::string where = {};
};

// The shape of the runs of consecutive records that an Ordering delivers.
struct Window {
  uint32_t length = 0;
  // The number of records from the start of one window to that of the next, or 0 for `length`.
  uint32_t stride = 0;
  // If this is set, a window's records are consecutive among those with one value of this feature.
  std::string within = {};
};

// Chooses what a read trains on, where a Selection would give every record once. Set at most one of
// `balance`, `window` and `rehearse`. Like a shuffle, each fixes the read's range, and tokens and
// cursors remember it. docs/choosing.md has the rules.
struct Ordering {
  // Takes each value of this feature in turn.
  std::string balance = {};
  // Gives these values of `balance` more or fewer turns than the others, whose weight is 1. A
  // number is written in decimal.
  std::map<std::string, double> weights = {};
  // Delivers windows of consecutive records. Limits, counts and batches are then in windows.
  std::optional<Window> window = {};
  // Gives each record of the range once, among draws from earlier records, which are this share of
  // all.
  std::optional<double> rehearse = {};
};

// The special results of a count, which have the same values as in tf.data.
inline constexpr int64_t kInfiniteCardinality = -1;
inline constexpr int64_t kUnknownCardinality = -2;

}  // namespace exampled
