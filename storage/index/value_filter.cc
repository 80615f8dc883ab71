#include "storage/index/value_filter.h"

#include <algorithm>

#include "storage/chunk/chunk_reader.h"

namespace exampled::storage {
namespace {

// These are counted in bytes read, as a scan's budget is.
constexpr int64_t kIndexEntryCost = 8;
constexpr int64_t kVerdictCost = 8192;

constexpr size_t kVerdictBytes = 48;
// This many masks take 4 MiB.
constexpr size_t kMaxMasks = 512;

}  // namespace

StatusOr<bool> ValueFilter::Begin(Database& db, const Collection& collection, IndexMemory& memory,
                                  bool in_order) {
  in_order_ = in_order;
  if (!share_) share_.emplace(memory);
  ASSIGN_OR_RETURN(const std::vector<FeatureIndex> indexes, ListIndexes(db, collection));
  for (const std::string& feature : features_) {
    const auto found = std::ranges::find(indexes, feature, &FeatureIndex::feature);
    if (found == indexes.end() || feature.empty()) continue;
    // A mask stays true whatever becomes of the index, but the ids of values do not.
    if (std::exchange(index_, *found).serial != index_.serial) verdicts_.clear();
    return true;
  }
  return false;
}

Status ValueFilter::Seek(Database& db, const Collection& collection, uint64_t position,
                         int64_t& budget) {
  segment_ = SegmentOf(position);
  const auto known = masks_.find(segment_);
  failing_ = known == masks_.end() ? nullptr : &known->second;
  if (failing_ != nullptr) return OkStatus();
  if (in_order_) masks_.clear();
  const size_t bytes = (masks_.size() + 1) * sizeof(SegmentMask) + verdicts_.size() * kVerdictBytes;
  if (masks_.size() == kMaxMasks || !share_->Resize(bytes).ok()) return OkStatus();

  const Range whole = SegmentPositions(segment_);
  std::vector<IndexEntry> entries;
  RETURN_IF_ERROR(SegmentTable(db, index_.id).Load(segment_, entries));
  ASSIGN_OR_RETURN(const SegmentMask live, LiveMask(db, collection, whole));
  budget -= std::ssize(entries) * kIndexEntryCost;
  ChunkReader chunks(db, collection, false);
  SegmentMask failing;
  auto verdict = verdicts_.end();
  for (const IndexEntry& entry : entries) {
    if (!live[entry.offset] || entry.value == IndexEntry::kOverflow) continue;
    if (verdict == verdicts_.end() || verdict->first != entry.value)
      verdict = verdicts_.find(entry.value);
    if (verdict == verdicts_.end()) {
      Record record;
      // If the record is damaged, the scan reports that when it gets there.
      if (!chunks.Read(whole.begin + entry.offset, record).ok()) continue;
      verdict = verdicts_.emplace(entry.value, test_(index_.feature, record.example)).first;
      budget -= kVerdictCost;
    }
    failing[entry.offset] = !verdict->second;
  }
  failing_ = &(masks_[segment_] = failing);
  return OkStatus();
}

}  // namespace exampled::storage
