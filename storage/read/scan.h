#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "base/status.h"
#include "storage/collection/record.h"
#include "storage/read/order.h"
#include "storage/read/resume_point.h"
#include "storage/read/shard_assignment.h"

namespace exampled::storage {

class Database;
class DirectChunkReader;
struct Collection;

inline constexpr int64_t kInfinite = -1;
inline constexpr int64_t kUnknown = -2;

// A read in progress. A plain value: it holds nothing in the database, so it can wait for ever.
struct Scan {
  std::string collection;
  // Tells that collection from a later one with the same name.
  uint32_t family = 0;
  ResumePoint point;
  ReadSpec spec;
  ShardAssignment assignment;
  bool follow = false;
  // For the caller to apply: the selection's filter, or the one that its cursor remembers.
  std::string where;
  // As known from counters when the scan was planned.
  int64_t cardinality = kUnknown;
  // What the cursor held when this scan took it over.
  std::optional<std::string> cursor_state;
  // Newer records that its cursor holds back, if it has nothing left to give of its own range.
  uint64_t held_back = 0;
  // Removed positions that it has passed. The caller resets it as it reports them.
  uint64_t missed = 0;
  // Nothing is left of the range. A scan that follows may find more later.
  bool caught_up = false;

  // Whether its range stays as it was planned.
  bool has_fixed_range() const { return point.fixed || !spec.in_arrival_order(); }
  bool finished() const { return caught_up && !follow; }
  // Whether producers' tokens resume this scan.
  bool plain() const { return !point.fixed && !point.lease && point.shard.count == 1; }

  // Resumes from where the scan stands: during a visit, after the record visited.
  std::string Token() const;
  // The token that the record being visited is delivered with.
  std::string TokenOf(const Record& record) const;
  // Opens the next range. Only for a scan that has caught up.
  std::string EndToken() const;
};

// What Reader::Advance does; without `visit`, Reader::SkipRecords. Returns the number of records
// passed.
StatusOr<uint64_t> AdvanceScan(Database& db, Scan& scan, const RecordVisitor* visit,
                               DirectChunkReader* direct = nullptr);

// The last step of planning a scan: sets its cardinality, and the identity in its tokens.
Status FinishPlan(Database& db, const Collection& collection, Scan& scan);

}  // namespace exampled::storage
