#include "storage/read/scan.h"

#include <algorithm>

#include "base/names.h"
#include "base/text.h"
#include "storage/collection/collection.h"
#include "storage/collection/identity.h"
#include "storage/collection/replacements.h"
#include "storage/index/indexes.h"
#include "storage/index/value_filter.h"
#include "storage/read/cursor_table.h"
#include "storage/read/record_fetcher.h"
#include "storage/read/sparse_shuffles.h"

namespace exampled::storage {
namespace {

// The budget limits the work of one call of AdvanceScan. It is counted in bytes read, with a charge
// for each position and a larger one for each seek. It keeps transactions short, and lets other
// readers take turns.
constexpr int64_t kBudget = 4 << 20;
constexpr int64_t kPositionCost = 128;
constexpr int64_t kWindowPositionCost = 16;
constexpr int64_t kSeekCost = 1024;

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
    scan_.losses.misses += missed;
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
  const Range indexes = scan.spec.indexes();
  const uint64_t from_step = std::max(
      scan.point.step, scan.spec.in_arrival_order() ? scan.assignment.StepAt(collection.first) : 0);
  const uint64_t steps = StepsLeft(scan, from_step, scan.assignment.StepAt(indexes.end));
  Gaps gaps(db, collection);
  ASSIGN_OR_RETURN(const bool all_removed, AllRemoved(gaps, scan.spec.span()));
  if (steps == 0 || all_removed) return 0;
  if (indexes.end == ReadSpec::kInfinity) return kInfinite;
  if (!scan.where.empty()) return kUnknown;
  if (scan.spec.indexed)
    return scan.spec.indexed->version == collection.version() ? static_cast<int64_t>(steps)
                                                              : kUnknown;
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

Status NothingToRepeat(const Scan& scan) {
  return NotFound(
      "every record of this endless read has expired or been erased ({}); start a new read for "
      "those that have arrived since",
      Plural(scan.spec.range.size(), "record"));
}

// Finds out whether an indexed order has lost a whole value, or all that it had. That takes a new
// view, so it is done each time that the scan's misses have doubled.
Status LookAtLosses(const IndexedReads& reads, uint64_t version, Scan& scan) {
  Scan::Losses& losses = scan.losses;
  if (losses.misses < losses.look_at_misses || losses.version == version) return OkStatus();
  losses.look_at_misses = losses.misses + std::min(losses.misses, scan.spec.epoch_size());
  const StatusOr<std::unique_ptr<IndexedOrder>> left = reads.Remainder(scan.spec);
  // The read itself can go on without a new view.
  if (!left.ok()) return OkStatus();
  if ((*left)->size() == 0 && scan.spec.endless()) return NothingToRepeat(scan);
  losses.version = version;
  const size_t values = scan.indexed_order->values();
  const size_t empty = values - std::min(values, (*left)->values());
  if (std::exchange(losses.empty_values, empty) == empty) return OkStatus();
  scan.findings.notices.push_back(fmt::format(
      "no record is left of {} of the {} that this read balances; the rest go on without them",
      Commas(empty), Plural(values, "value")));
  return OkStatus();
}

// The work of one call of AdvanceScan, on a scan whose order has records left.
class ScanTurn {
 public:
  ScanTurn(Database& db, const Collection& collection, Scan& scan, Order& order,
           DirectChunkReader* direct)
      : db_(db),
        collection_(collection),
        scan_(scan),
        order_(order),
        in_order_(order.sequential() && scan.point.shard.count <= kMaxShardsToReadAhead),
        end_step_(scan.assignment.StepAt(scan.spec.indexes().end)),
        gaps_(db, collection),
        replacements_(db, collection),
        mover_(db, collection, scan),
        fetcher_(db, collection, direct, in_order_),
        window_(scan.spec.window_length()) {}

  Status UseValueFilter(IndexMemory& memory) {
    ASSIGN_OR_RETURN(const bool indexed,
                     scan_.value_filter->Begin(db_, collection_, memory, order_.sequential()));
    if (indexed) filter_ = scan_.value_filter.get();
    return OkStatus();
  }

  StatusOr<uint64_t> Run(const RecordVisitor* visit, SparseShuffles* sparse) {
    for (;; budget_ -= kPositionCost) {
      const uint64_t step = scan_.point.shard.NextStep(scan_.point.step);
      if (step >= end_step_) RETURN_IF_ERROR(mover_.SkipTo(end_step_));
      scan_.caught_up = step >= end_step_;
      if (scan_.caught_up || budget_ <= 0) return passed_;

      const uint64_t index = scan_.assignment.IndexAt(step);
      if (sparse != nullptr && misses_ >= kSparseMisses) {
        ASSIGN_OR_RETURN(const uint64_t live, sparse->NextLive(db_, collection_, scan_.spec, index,
                                                               scan_.last_window, budget_));
        if (live != index) {
          RETURN_IF_ERROR(SkipToIndex(live));
          continue;
        }
      }
      RETURN_IF_ERROR(window_.empty() ? TakeRecord(step, index, visit)
                                      : TakeWindow(step, index, visit));
    }
  }

 private:
  Status SkipToIndex(uint64_t index) {
    return mover_.SkipTo(std::min(end_step_, scan_.assignment.StepAt(index)));
  }

  // Moves past a step whose record has been read, or has failed the filter.
  Status Pass(uint64_t step, uint64_t position) {
    RETURN_IF_ERROR(mover_.MoveTo(step + 1));
    scan_.point.record = position;
    return OkStatus();
  }

  // Works out the positions of the next steps together, and announces them to the fetcher.
  uint64_t PrefetchedPositionAt(uint64_t step) {
    const uint64_t stride = scan_.point.shard.count;
    if (step != ahead_step_ || next_ahead_ == ahead_.size()) {
      ahead_.clear();
      for (uint64_t next = step; next < end_step_ && ahead_.size() < DirectChunkReader::kPrefetched;
           next += stride)
        ahead_.push_back(scan_.assignment.IndexAt(next));
      order_.ToPositions(ahead_);
      // An index may spare the reading of most of them.
      if (filter_ == nullptr) fetcher_.Prefetch(ahead_);
      next_ahead_ = 0;
    }
    ahead_step_ = step + stride;
    return ahead_[next_ahead_++];
  }

  // A position is used again only after the store has gone back in time, under another identity.
  Status NameForExport(Record& record) {
    // A gateway passes on the identities that its records came with.
    if (EndsLikeIdentity(record.producer_token)) return OkStatus();
    if (!named_.Contains(record.position)) {
      ASSIGN_OR_RETURN(const Identity identity, IdentityFor(db_, collection_, record.position + 1));
      named_ = {record.position, identity.horizon};
      history_ = identity.value;
    }
    export_name_ =
        fmt::format("{}/{}{:016x}/{}", scan_.origin, kMintedPrefix, history_, record.position);
    record.producer_token = export_name_;
    return OkStatus();
  }

  [[gnu::always_inline]] Status TakeRecord(uint64_t step, uint64_t index,
                                           const RecordVisitor* visit) {
    const bool prefetches = !in_order_ && visit != nullptr && misses_ < kSparseMisses;
    const uint64_t position = prefetches ? PrefetchedPositionAt(step) : order_.PositionAt(index);
    ASSIGN_OR_RETURN(const uint64_t next_left, gaps_.SkipRemoved(position));
    if (next_left != position) {
      ++misses_;
      return SkipToIndex(order_.SkipGap(index, next_left));
    }
    if (misses_ < kSparseMisses) misses_ = 0;
    if (filter_ != nullptr) {
      ASSIGN_OR_RETURN(const bool may_pass, filter_->MayPass(db_, collection_, position, budget_));
      if (!may_pass) return Pass(step, position);
    }
    Record record;
    if (visit != nullptr) RETURN_IF_ERROR(fetcher_.Read(position, record));
    if (!record.producer_token.empty() && scan_.plain()) {
      ASSIGN_OR_RETURN(record.replacement, replacements_.Contains(position));
    }
    if (!scan_.origin.empty()) RETURN_IF_ERROR(NameForExport(record));
    RETURN_IF_ERROR(Pass(step, position));
    ++passed_;
    if (visit == nullptr) return OkStatus();
    budget_ -= std::ssize(record.example) + (in_order_ ? 0 : kSeekCost);
    if (!(*visit)(record)) budget_ = 0;
    return OkStatus();
  }

  Status TakeWindow(uint64_t step, uint64_t index, const RecordVisitor* visit) {
    order_.WindowAt(index, window_);
    budget_ -= std::ssize(window_) * kWindowPositionCost;
    bool may_pass = true;
    for (const uint64_t position : window_) {
      ASSIGN_OR_RETURN(const uint64_t next_left, gaps_.SkipRemoved(position));
      if (next_left != position) return SkipToIndex(index + 1);
      if (filter_ == nullptr || !may_pass) continue;
      ASSIGN_OR_RETURN(may_pass, filter_->MayPass(db_, collection_, position, budget_));
    }
    if (!may_pass) return Pass(step, window_.back());
    std::span<const Record> records;
    if (visit != nullptr) {
      ASSIGN_OR_RETURN(records, fetcher_.ReadWindow(window_, scan_.max_window_bytes));
    }
    RETURN_IF_ERROR(Pass(step, window_.back()));
    ++passed_;
    if (visit == nullptr) return OkStatus();
    budget_ -= static_cast<int64_t>(fetcher_.window_bytes()) + kSeekCost;
    scan_.window = records;
    if (!(*visit)(records.back())) budget_ = 0;
    scan_.window = {};
    return OkStatus();
  }

  Database& db_;
  const Collection& collection_;
  Scan& scan_;
  Order& order_;
  const bool in_order_;
  const uint64_t end_step_;
  Gaps gaps_;
  Replacements replacements_;
  ScanMover mover_;
  RecordFetcher fetcher_;
  ValueFilter* filter_ = nullptr;
  // The positions of the current window. It is empty unless the order has windows.
  std::vector<uint64_t> window_;
  // The positions of some steps, of which the one at `next_ahead_` is that of `ahead_step_`.
  std::vector<uint64_t> ahead_;
  size_t next_ahead_ = 0;
  uint64_t ahead_step_ = 0;
  // The last name for an export, the identity in it, and positions that share that identity.
  std::string export_name_;
  uint64_t history_ = 0;
  Range named_;
  int64_t budget_ = kBudget;
  int misses_ = 0;
  uint64_t passed_ = 0;
};

// Makes the scan's indexed order, unless it has it or will never need it.
Status RestoreOrder(Database& db, const Collection& collection, Indexes& indexes, Scan& scan) {
  if (!scan.spec.indexed || scan.indexed_order != nullptr) return OkStatus();
  Gaps gaps(db, collection);
  ASSIGN_OR_RETURN(const bool all_removed, AllRemoved(gaps, scan.spec.span()));
  if (all_removed || scan.point.step >= scan.assignment.StepAt(scan.spec.indexes().end))
    return OkStatus();
  ASSIGN_OR_RETURN(scan.indexed_order, IndexedReads(db, collection, indexes).Restore(scan.spec));
  return OkStatus();
}

}  // namespace

std::string Scan::Token() const {
  std::string token;
  Mint(point, token);
  return token;
}

std::string Scan::TokenOf(const Record& record) const {
  return DeliversOwnToken(record) || !origin.empty() ? std::string(record.producer_token) : Token();
}

std::string Scan::EndToken() const {
  ResumePoint end = point;
  end.record.reset();
  end.ended = true;
  std::string token;
  Mint(end, token);
  return token;
}

StatusOr<uint64_t> AdvanceScan(Database& db, Indexes& indexes, Scan& scan,
                               const RecordVisitor* visit, DirectChunkReader* direct,
                               SparseShuffles* sparse) {
  ASSIGN_OR_RETURN(const Collection collection, SameCollection(db, scan.collection, scan.family));
  if (scan.point.lease) RETURN_IF_ERROR(CursorTable(db, collection).CheckLease(scan.point));
  if (scan.follow) scan.spec.range.end = collection.next;
  Gaps gaps(db, collection);
  ASSIGN_OR_RETURN(const bool all_removed, AllRemoved(gaps, scan.spec.span()));
  if (all_removed && scan.spec.endless() && scan.spec.epoch_size() != 0)
    return NothingToRepeat(scan);
  RETURN_IF_ERROR(RestoreOrder(db, collection, indexes, scan));
  if (all_removed || (scan.spec.indexed && scan.indexed_order == nullptr)) {
    scan.caught_up = true;
    RETURN_IF_ERROR(
        ScanMover(db, collection, scan).SkipTo(scan.assignment.StepAt(scan.spec.indexes().end)));
    return 0;
  }

  const std::shared_ptr<Order> order =
      scan.spec.indexed ? std::shared_ptr<Order>(scan.indexed_order) : Traversal::Of(scan.spec);
  ScanTurn turn(db, collection, scan, *order, direct);
  if (scan.value_filter != nullptr) RETURN_IF_ERROR(turn.UseValueFilter(indexes.memory));
  ASSIGN_OR_RETURN(const uint64_t passed,
                   turn.Run(visit, order->sequential() || scan.spec.indexed ? nullptr : sparse));
  if (scan.spec.indexed)
    RETURN_IF_ERROR(LookAtLosses({db, collection, indexes}, collection.version(), scan));
  return passed;
}

Status FinishPlan(Database& db, const Collection& collection, Indexes& indexes, Scan& scan) {
  RETURN_IF_ERROR(ScanMover(db, collection, scan).MoveTo(scan.point.step));
  if (scan.for_loader == nullptr && !scan.findings.lagging)
    RETURN_IF_ERROR(RestoreOrder(db, collection, indexes, scan));
  ASSIGN_OR_RETURN(scan.cardinality, Cardinality(db, collection, scan));
  return OkStatus();
}

}  // namespace exampled::storage
