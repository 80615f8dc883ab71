#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "base/message_declarations.h"
#include "base/status.h"
#include "storage/collection/record.h"
#include "storage/read/order.h"
#include "storage/read/resume_point.h"
#include "storage/read/shard_assignment.h"
#include "storage/read/sparse_shuffles.h"

namespace exampled::storage {

class Database;
class DirectChunkReader;
struct Collection;

inline constexpr int64_t kInfinite = -1;
inline constexpr int64_t kUnknown = -2;

// Names a cursor's state that is too large to load at once. See Reader::ReadStatePart.
struct LargeState {
  int64_t cursor = 0;
  uint64_t id = 0;
  uint64_t bytes = 0;
};

// A read in progress. It is a plain value that holds nothing in the database, so it can wait for
// ever between transactions.
struct Scan {
  std::string collection;
  // The collection's family(), which tells it from a later collection with the same name.
  uint32_t family = 0;
  ResumePoint point;
  ReadSpec spec;
  ShardAssignment assignment;
  bool follow = false;
  // The selection's filter, or the one that its cursor remembers. The caller has to apply it.
  std::string where;
  // The number of records to come, as far as the counters showed when the scan was planned. It may
  // be kInfinite or kUnknown.
  int64_t cardinality = kUnknown;
  // The state that the cursor held when this scan took it over. At most one of these is set.
  std::optional<std::string> cursor_state;
  std::optional<LargeState> large_state;
  // If a loader has opened the cursor, this has the fields of the reply that are meant for it.
  std::shared_ptr<const wire::ReadOpened> for_loader;
  // The number of newer records that the cursor holds back for a later range. It is set only if the
  // scan has nothing left to read in the current one.
  uint64_t held_back = 0;
  // The number of removed positions that the scan has passed. The caller resets it as it reports
  // them.
  uint64_t missed = 0;
  // Set when nothing is left of the range. A scan that follows may find more later.
  bool caught_up = false;
  LastWindow last_window;

  // Returns whether the range stays as it was planned.
  bool has_fixed_range() const { return point.fixed || !spec.in_arrival_order(); }
  bool finished() const { return caught_up && !follow; }
  // Returns whether a producer's token is enough to resume this scan.
  bool plain() const { return !point.fixed && !point.lease && point.shard.count == 1; }

  // Returns the token of the resume point. During a visit, it resumes after the visited record.
  std::string Token() const;
  // Returns the token to deliver with the record that is being visited.
  std::string TokenOf(const Record& record) const;
  // Returns the token that opens the next range. Call it only when the scan has caught up.
  std::string EndToken() const;
};

// Implements Reader::Advance, or Reader::SkipRecords if `visit` is null. Returns the number of
// records that it passed.
StatusOr<uint64_t> AdvanceScan(Database& db, Scan& scan, const RecordVisitor* visit,
                               DirectChunkReader* direct = nullptr,
                               SparseShuffles* sparse = nullptr);

// Completes the planning of a scan, by setting its cardinality and the identity in its tokens.
Status FinishPlan(Database& db, const Collection& collection, Scan& scan);

}  // namespace exampled::storage
