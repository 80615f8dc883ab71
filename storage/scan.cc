#include "storage/scan.h"

#include <algorithm>

#include "storage/chunk_reader.h"
#include "storage/collection.h"
#include "storage/cursor_table.h"
#include "storage/shortcut.h"

namespace exampled::storage {
namespace {

// One call's work, in bytes read, with a charge for each position and more for each seek. It keeps
// transactions short, and lets other readers take turns.
constexpr int64_t kBudget = 4 << 20;
constexpr int64_t kPositionCost = 128;
constexpr int64_t kSeekCost = 4096;

// With more shards than this, most of a chunk belongs to the others.
constexpr uint32_t kMostShardsToReadAhead = 4;

// How many steps the scan's shard has left before `end_step`.
uint64_t StepsLeft(const Scan& scan, uint64_t from_step, uint64_t end_step) {
  const Shard shard = scan.place.shard;
  return shard.StepsBefore(end_step) - shard.StepsBefore(std::min(from_step, end_step));
}

void SkipTo(uint64_t step, Place& place) {
  if (step <= place.step) return;
  place.step = step;
  place.record.reset();
}

StatusOr<bool> AllRemoved(Gaps& gaps, Range range) {
  ASSIGN_OR_RETURN(const uint64_t first_left, gaps.SkipRemoved(range.begin));
  return first_left >= range.end;
}

StatusOr<int64_t> Cardinality(Database& db, const Collection& collection, const Scan& scan) {
  if (scan.follow) return kInfinite;
  const Order order = scan.order();
  const uint64_t from_step =
      std::max(scan.place.step, order.arrival() ? scan.deal.StepAt(collection.first) : 0);
  const uint64_t steps = StepsLeft(scan, from_step, scan.deal.StepAt(order.indexes().end));
  Gaps gaps(db, collection);
  ASSIGN_OR_RETURN(const bool all_removed, AllRemoved(gaps, scan.range));
  if (steps == 0 || all_removed) return 0;
  if (order.indexes().end == Order::kInfinity) return kInfinite;
  if (!scan.where.empty()) return kUnknown;
  if (!collection.has_gaps() && (order.arrival() || scan.range.begin >= collection.first)) {
    return steps;
  }
  const uint64_t positions =
      order.arrival() ? collection.next - collection.first : scan.range.size();
  const bool whole = scan.range.begin <= collection.first && scan.range.end == collection.next &&
                     steps == positions * scan.epochs;
  return whole ? static_cast<int64_t>(collection.records * scan.epochs) : kUnknown;
}

}  // namespace

std::string Scan::Token() const {
  std::string token;
  Mint(place, token);
  return token;
}

std::string Scan::TokenOf(const Record& record) const {
  return plain() && !record.producer_token.empty() ? std::string(record.producer_token) : Token();
}

std::string Scan::EndToken() const {
  Place end = place;
  end.record.reset();
  end.ended = true;
  std::string token;
  Mint(end, token);
  return token;
}

StatusOr<uint64_t> Walk(Database& db, Scan& scan, const RecordVisitor* visit, Shortcut* shortcut) {
  ASSIGN_OR_RETURN(const Collection collection,
                   SameCollection(db, scan.collection, scan.place.identity));
  if (scan.place.lease) RETURN_IF_ERROR(CursorTable(db, collection).CheckLease(scan.place));
  if (scan.follow) scan.range.end = collection.next;
  Place& place = scan.place;
  Order order = scan.order();
  const uint64_t end_step = scan.deal.StepAt(order.indexes().end);
  Gaps gaps(db, collection);
  ASSIGN_OR_RETURN(const bool all_removed, AllRemoved(gaps, scan.range));
  if (all_removed) {
    // Endless epochs end here too, having missed one epoch's worth.
    const uint64_t left = StepsLeft(scan, place.step, end_step);
    scan.missed += scan.epochs == Order::kEndless ? std::min(left, scan.range.size()) : left;
    SkipTo(end_step, place);
  }

  const bool in_order = !scan.seed && place.shard.count <= kMostShardsToReadAhead;
  ChunkReader chunks(db, collection, in_order);
  if (shortcut != nullptr) shortcut->Begin(collection, in_order);
  uint64_t passed = 0;
  for (int64_t budget = kBudget;; budget -= kPositionCost) {
    const uint64_t step = place.shard.NextStep(place.step);
    scan.caught_up = step >= end_step;
    if (scan.caught_up) SkipTo(end_step, place);
    if (scan.caught_up || budget <= 0) return passed;

    const uint64_t position = order.PositionAt(scan.deal.IndexAt(step));
    ASSIGN_OR_RETURN(const uint64_t next_left, gaps.SkipRemoved(position));
    if (next_left != position) {
      const uint64_t to =
          order.arrival() ? std::min(end_step, scan.deal.StepAt(next_left)) : step + 1;
      scan.missed += StepsLeft(scan, step, to);
      SkipTo(to, place);
      continue;
    }
    Record record;
    if (visit != nullptr && (shortcut == nullptr || !shortcut->Read(position, record)))
      RETURN_IF_ERROR(chunks.Read(position, record));
    place.step = step + 1;
    place.record = position;
    ++passed;
    if (visit == nullptr) continue;
    budget -= std::ssize(record.example) + (in_order ? 0 : kSeekCost);
    if (!(*visit)(record)) budget = 0;
  }
}

Status Estimate(Database& db, const Collection& collection, Scan& scan) {
  ASSIGN_OR_RETURN(scan.cardinality, Cardinality(db, collection, scan));
  return OkStatus();
}

}  // namespace exampled::storage
