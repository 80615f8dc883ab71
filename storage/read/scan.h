#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "base/message_declarations.h"
#include "base/status.h"
#include "storage/collection/record.h"
#include "storage/read/indexed_read.h"
#include "storage/read/resume_point.h"
#include "storage/read/shard_assignment.h"
#include "storage/read/sparse_shuffles.h"

namespace exampled::storage {

class DirectChunkReader;
class ValueFilter;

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
  // If the caller sets this, each record is visited with its identity for exports in place of its
  // producer's token. See Read.origin in protocol.proto.
  std::string origin;
  // The caller may set this, to spare itself the records that an index shows to fail the filter.
  std::shared_ptr<ValueFilter> value_filter;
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
  // The value that was committed with the cursor, for a client that mixes reads.
  double mix_credit = 0;

  // The rest is for an order that draws on an index. The order is null if nothing is left to read.
  std::shared_ptr<IndexedOrder> indexed_order;
  IndexFindings findings;
  // When the scan last looked at what is left of its order, and what it found.
  struct Losses {
    uint64_t misses = 0;
    uint64_t look_at_misses = 1;
    uint64_t version = 0;
    size_t empty_values = 0;
  } losses;
  // A larger window fails the scan.
  size_t max_window_bytes = 8 << 20;
  // While a window is visited, these are its records. The visitor is passed the last of them.
  std::span<const Record> window;

  // Returns whether the range stays as it was planned.
  bool has_fixed_range() const { return point.fixed || !spec.in_arrival_order(); }
  bool finished() const { return caught_up && !follow; }
  // Returns whether a producer's token is enough to resume this scan.
  bool plain() const { return !point.fixed && !point.lease && point.shard.count == 1; }

  // Returns whether a record is delivered with its producer's token, and not with a minted one.
  bool DeliversOwnToken(const Record& record) const {
    return plain() && !record.producer_token.empty() && !record.replacement && origin.empty();
  }

  // Returns the token of the resume point. During a visit, it resumes after the visited record.
  std::string Token() const;
  // Returns the token to deliver with the record that is being visited.
  std::string TokenOf(const Record& record) const;
  // Returns the token that opens the next range. Call it only when the scan has caught up.
  std::string EndToken() const;
};

// Implements Reader::Advance, or Reader::SkipRecords if `visit` is null. Returns the number of
// records or windows that it passed.
StatusOr<uint64_t> AdvanceScan(Database& db, Indexes& indexes, Scan& scan,
                               const RecordVisitor* visit, DirectChunkReader* direct = nullptr,
                               SparseShuffles* sparse = nullptr);

// Completes the planning of a scan, by setting its cardinality, its indexed order, and the identity
// in its tokens.
Status FinishPlan(Database& db, const Collection& collection, Indexes& indexes, Scan& scan);

}  // namespace exampled::storage
