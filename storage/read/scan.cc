#include "storage/read/scan.h"

#include <algorithm>

#include "base/text.h"
#include "storage/chunk/chunk_reader.h"
#include "storage/chunk/direct_chunk_reader.h"
#include "storage/collection/collection.h"
#include "storage/collection/identity.h"
#include "storage/read/cursor_table.h"
#include "storage/read/sparse_shuffles.h"

namespace exampled::storage {
namespace {

// The budget limits the work of one call of AdvanceScan. It is counted in bytes read, with a charge
// for each position and a larger one for each seek. It keeps transactions short, and lets other
// readers take turns.
constexpr int64_t kBudget = 4 << 20;
constexpr int64_t kPositionCost = 128;
constexpr int64_t kSeekCost = 4096;

// With more shards than this, most of a chunk belongs to the others.
constexpr uint32_t kMaxShardsToReadAhead = 4;

// After this many removed positions in a row, a shuffle asks where the remaining records are.
constexpr int kSparseMisses = 16;

// Returns how many steps the scan's shard has from `from_step` up to `end_step`.
uint64_t StepsLeft(const Scan& scan, uint64_t from_step, uint64_t end_step) {
  const Shard shard = scan.point.shard;
  return shard.StepsBefore(end_step) - shard.StepsBefore(std::min(from_step, end_step));
}

// A helper that moves a scan forward, and keeps the identity in its tokens right. It must not
// outlive its transaction.
class ScanMover {
 public:
  ScanMover(Database& db, const Collection& collection, Scan& scan)
      : db_(db), collection_(collection), scan_(scan) {}

  Status MoveTo(uint64_t step) {
    if (step >= identity_ends_at_) RETURN_IF_ERROR(FindIdentity(step));
    scan_.point.step = step;
    return OkStatus();
  }

  // Moves past steps that have no record, and counts those of the scan's shard as missed.
  Status SkipTo(uint64_t step) {
    if (step <= scan_.point.step) return OkStatus();
    const uint64_t missed = StepsLeft(scan_, scan_.point.step, step);
    RETURN_IF_ERROR(MoveTo(step));
    scan_.missed += missed;
    scan_.point.record.reset();
    return OkStatus();
  }

 private:
  Status FindIdentity(uint64_t step) {
    // A token of a fixed range covers all of it. Any other covers only what has been read.
    const bool fixed = scan_.has_fixed_range();
    const uint64_t read_until = fixed || step == 0 ? 0 : scan_.assignment.IndexAt(step - 1) + 1;
    ASSIGN_OR_RETURN(const Identity identity,
                     IdentityFor(db_, collection_, fixed ? scan_.spec.range.end : read_until));
    scan_.point.identity = identity.value;
    identity_ends_at_ = fixed ? UINT64_MAX : scan_.assignment.StepAt(identity.horizon) + 1;
    return OkStatus();
  }

  Database& db_;
  const Collection& collection_;
  Scan& scan_;
  // The first step that needs another identity.
  uint64_t identity_ends_at_ = 0;
};

StatusOr<bool> AllRemoved(Gaps& gaps, Range range) {
  ASSIGN_OR_RETURN(const uint64_t first_left, gaps.SkipRemoved(range.begin));
  return first_left >= range.end;
}

StatusOr<int64_t> Cardinality(Database& db, const Collection& collection, const Scan& scan) {
  if (scan.follow) return kInfinite;
  const Range indexes = Order::Of(scan.spec)->indexes();
  const uint64_t from_step = std::max(
      scan.point.step, scan.spec.in_arrival_order() ? scan.assignment.StepAt(collection.first) : 0);
  const uint64_t steps = StepsLeft(scan, from_step, scan.assignment.StepAt(indexes.end));
  Gaps gaps(db, collection);
  ASSIGN_OR_RETURN(const bool all_removed, AllRemoved(gaps, scan.spec.range));
  if (steps == 0 || all_removed) return 0;
  if (indexes.end == Order::kInfinity) return kInfinite;
  if (!scan.where.empty()) return kUnknown;
  if (!collection.has_gaps() &&
      (scan.spec.in_arrival_order() || scan.spec.range.begin >= collection.first)) {
    return steps;
  }
  const uint64_t positions =
      scan.spec.in_arrival_order() ? collection.next - collection.first : scan.spec.range.size();
  const bool whole = scan.spec.range.begin <= collection.first &&
                     scan.spec.range.end == collection.next &&
                     steps == positions * scan.spec.epochs;
  return whole ? static_cast<int64_t>(collection.records * scan.spec.epochs) : kUnknown;
}

}  // namespace

std::string Scan::Token() const {
  std::string token;
  Mint(point, token);
  return token;
}

std::string Scan::TokenOf(const Record& record) const {
  return plain() && !record.producer_token.empty() ? std::string(record.producer_token) : Token();
}

std::string Scan::EndToken() const {
  ResumePoint end = point;
  end.record.reset();
  end.ended = true;
  std::string token;
  Mint(end, token);
  return token;
}

StatusOr<uint64_t> AdvanceScan(Database& db, Scan& scan, const RecordVisitor* visit,
                               DirectChunkReader* direct, SparseShuffles* sparse) {
  ASSIGN_OR_RETURN(const Collection collection, SameCollection(db, scan.collection, scan.family));
  if (scan.point.lease) RETURN_IF_ERROR(CursorTable(db, collection).CheckLease(scan.point));
  if (scan.follow) scan.spec.range.end = collection.next;
  ResumePoint& point = scan.point;
  const std::unique_ptr<Order> order = Order::Of(scan.spec);
  const uint64_t end_step = scan.assignment.StepAt(order->indexes().end);
  Gaps gaps(db, collection);
  ASSIGN_OR_RETURN(const bool all_removed, AllRemoved(gaps, scan.spec.range));
  ScanMover mover(db, collection, scan);
  if (all_removed && scan.spec.endless() && scan.spec.range.size() != 0) {
    return NotFound(
        "every record of this endless read has expired or been erased ({}); start a new read for "
        "those that have arrived since",
        Plural(scan.spec.range.size(), "record"));
  }
  if (all_removed) RETURN_IF_ERROR(mover.SkipTo(end_step));

  const bool in_order = order->sequential() && point.shard.count <= kMaxShardsToReadAhead;
  ChunkReader chunks(db, collection, in_order);
  if (direct != nullptr) direct->Begin(collection, in_order);
  if (order->sequential()) sparse = nullptr;
  int misses = 0;
  uint64_t passed = 0;
  for (int64_t budget = kBudget;; budget -= kPositionCost) {
    const uint64_t step = point.shard.NextStep(point.step);
    if (step >= end_step) RETURN_IF_ERROR(mover.SkipTo(end_step));
    scan.caught_up = step >= end_step;
    if (scan.caught_up || budget <= 0) return passed;

    const uint64_t index = scan.assignment.IndexAt(step);
    if (sparse != nullptr && misses >= kSparseMisses) {
      ASSIGN_OR_RETURN(const uint64_t live, sparse->NextLive(db, collection, scan.spec, index,
                                                             scan.last_window, budget));
      if (live != index) {
        RETURN_IF_ERROR(mover.SkipTo(std::min(end_step, scan.assignment.StepAt(live))));
        continue;
      }
    }
    const uint64_t position = order->PositionAt(index);
    ASSIGN_OR_RETURN(const uint64_t next_left, gaps.SkipRemoved(position));
    if (next_left != position) {
      const uint64_t to =
          std::min(end_step, scan.assignment.StepAt(order->SkipGap(index, next_left)));
      RETURN_IF_ERROR(mover.SkipTo(to));
      ++misses;
      continue;
    }
    if (misses < kSparseMisses) misses = 0;
    Record record;
    if (visit != nullptr && (direct == nullptr || !direct->Read(position, record)))
      RETURN_IF_ERROR(chunks.Read(position, record));
    RETURN_IF_ERROR(mover.MoveTo(step + 1));
    point.record = position;
    ++passed;
    if (visit == nullptr) continue;
    budget -= std::ssize(record.example) + (in_order ? 0 : kSeekCost);
    if (!(*visit)(record)) budget = 0;
  }
}

Status FinishPlan(Database& db, const Collection& collection, Scan& scan) {
  RETURN_IF_ERROR(ScanMover(db, collection, scan).MoveTo(scan.point.step));
  ASSIGN_OR_RETURN(scan.cardinality, Cardinality(db, collection, scan));
  return OkStatus();
}

}  // namespace exampled::storage
