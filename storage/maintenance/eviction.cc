#include "storage/maintenance/eviction.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "base/bytes.h"
#include "exampled/proto/index.pb.h"
#include "storage/collection/replacements.h"
#include "storage/index/index_update.h"
#include "storage/index/indexes.h"
#include "storage/index/segment.h"
#include "storage/maintenance/removal.h"

namespace exampled::storage {
namespace {

// Choosing a victim takes 24 bytes, so a round has at most this many.
constexpr uint64_t kMaxVictims = 1 << 19;

// Returns how many records a new round takes, if they are of average size.
uint64_t VictimsNeeded(const Collection& collection, const CollectionLimits& limits) {
  const auto records_within = [&](uint64_t used, std::optional<uint64_t> quota) {
    if (used <= quota.value_or(UINT64_MAX)) return collection.records;
    return static_cast<uint64_t>(static_cast<double>(*quota) / static_cast<double>(used) *
                                 static_cast<double>(collection.records));
  };
  const uint64_t kept = std::min(
      {limits.max_records.value_or(UINT64_MAX), records_within(collection.bytes, limits.max_bytes),
       records_within(collection.live_token_bytes, limits.live_token_quota())});
  return std::max({collection.records - kept, kept / 16, uint64_t{1}});
}

// The records of one value that are next to go.
class Victims {
 public:
  explicit Victims(uint64_t wanted) : wanted_(wanted) { worst_.reserve(wanted); }

  // It keeps the positions that have the lowest scores.
  void Offer(uint64_t score, uint64_t position) {
    if (worst_.size() == wanted_) {
      if (score >= worst_.front().first) return;
      std::ranges::pop_heap(worst_);
      worst_.pop_back();
    }
    worst_.emplace_back(score, position);
    std::ranges::push_heap(worst_);
  }

  void AddTo(std::vector<uint64_t>& positions) const {
    for (const auto& [score, position] : worst_) positions.push_back(position);
  }

 private:
  uint64_t wanted_;
  std::vector<std::pair<uint64_t, uint64_t>> worst_;
};

using VictimsByValue = absl::flat_hash_map<uint32_t, Victims>;

// Shares the victims out, so that the commonest values end up level. Among equals, the value that
// came first gives way.
VictimsByValue ShareOut(const stored::IndexValues& values, uint64_t needed) {
  const auto above = [&](uint64_t level) {
    uint64_t sum = 0;
    for (const uint64_t records : values.records()) sum += records - std::min(records, level);
    return sum;
  };
  Range open{0, *std::max_element(values.records().begin(), values.records().end())};
  while (open.size() != 0) {
    const uint64_t middle = open.begin + open.size() / 2;
    open = above(middle) > needed ? Range{middle + 1, open.end} : Range{open.begin, middle};
  }
  const uint64_t level = open.begin;
  std::vector<std::pair<uint32_t, uint64_t>> commonest;
  for (int i = 0; i < values.ids_size(); ++i) {
    if (values.records(i) >= level)
      commonest.emplace_back(values.ids(i), values.records(i) - level);
  }
  std::ranges::sort(commonest);
  VictimsByValue shares;
  uint64_t rest = level == 0 ? 0 : needed - above(level);
  for (auto [id, share] : commonest) {
    if (rest != 0) --rest, ++share;
    if (share != 0) shares.emplace(id, share);
  }
  return shares;
}

// Returns the sorted positions of a round's victims. `index` is null without `keep_by`.
StatusOr<std::vector<uint64_t>> ChooseVictims(Database& db, const Collection& collection,
                                              const FeatureIndex* index, bool reservoir,
                                              uint64_t needed) {
  const uint64_t key = Mix64(collection.salt);
  Replacements replacements(db, collection);
  Status status;
  // In a reservoir, a correction keeps the place that its original has won.
  const auto score = [&](uint64_t position) {
    if (!reservoir) return position;
    const StatusOr<bool> replaces = replacements.Contains(position);
    const StatusOr<uint64_t> original =
        replaces.value_or(true) ? replacements.OriginalOf(position) : position;
    status.Update(original.status());
    return Mix64(Mix64(original.value_or(position)) ^ key);
  };
  const Range all{collection.first, collection.next};
  VictimsByValue victims;
  if (index == nullptr) {
    Victims& any = victims.emplace(0, needed).first->second;
    RETURN_IF_ERROR(Gaps(db, collection).VisitLive(all, [&](Range run) {
      for (uint64_t at = run.begin; at < run.end; ++at) any.Offer(score(at), at);
      return true;
    }));
  } else {
    stored::IndexValues values;
    RETURN_IF_ERROR(LoadIndexValues(db, *index, values));
    if (!values.ids().empty()) victims = ShareOut(values, needed);
    SegmentTable table(db, index->id);
    ASSIGN_OR_RETURN(const std::vector<uint64_t> segments, table.List(all));
    std::vector<IndexEntry> entries;
    for (const uint64_t segment : segments) {
      const Range positions = SegmentPositions(segment);
      ASSIGN_OR_RETURN(const SegmentMask live, LiveMask(db, collection, positions));
      RETURN_IF_ERROR(table.Load(segment, entries));
      for (const IndexEntry& entry : entries) {
        const auto its = live[entry.offset] ? victims.find(entry.value) : victims.end();
        const uint64_t position = positions.begin + entry.offset;
        if (its != victims.end()) its->second.Offer(score(position), position);
      }
    }
  }
  RETURN_IF_ERROR(status);
  std::vector<uint64_t> positions;
  positions.reserve(needed);
  for (const auto& [id, some] : victims) some.AddTo(positions);
  std::ranges::sort(positions);
  return positions;
}

// Does a step of updating the index of `keep_by`, and the others that reads depend on. One that did
// not know a victim would end the windows of every recording there. Returns whether more is to do.
StatusOr<bool> UpdateIndexes(Database& db, const Collection& collection, Indexes& indexes,
                             const std::string& keep_by, WorkLimit work) {
  ASSIGN_OR_RETURN(const std::vector<FeatureIndex> all, ListIndexes(db, collection));
  for (const FeatureIndex& index : all) {
    if (!index.kept || index.feature == keep_by || index.covered == collection.next) continue;
    const IndexUse use{index.feature, IndexUse::Purpose::kCounting};
    const StatusOr<uint64_t> left = UpdateIndex(db, collection, indexes.values, use, work);
    if (!absl::IsDataLoss(left.status())) RETURN_IF_ERROR(left.status());
    if (left.value_or(0) != 0) return true;
  }
  const IndexUse use{keep_by, IndexUse::Purpose::kEviction};
  ASSIGN_OR_RETURN(const uint64_t left, UpdateIndex(db, collection, indexes.values, use, work));
  return left != 0;
}

}  // namespace

bool IsOverQuota(const Collection& collection, const CollectionLimits& limits, int sixteenths) {
  const auto over = [&](uint64_t used, std::optional<uint64_t> quota) {
    return quota && used > *quota - *quota / 16 * (16 - sixteenths);
  };
  return over(collection.records, limits.max_records) || over(collection.bytes, limits.max_bytes) ||
         over(collection.live_token_bytes, limits.live_token_quota());
}

StatusOr<bool> EvictSome(Database& db, Collection& collection, Indexes& indexes,
                         const CollectionLimits& limits, WorkLimit work) {
  // The round is taken out while it is worked on, so that an error ends it.
  auto saved = indexes.evictions.extract({collection.id, collection.family()});
  std::vector<uint64_t> victims = saved ? std::move(saved.mapped()) : std::vector<uint64_t>();
  if (victims.empty()) {
    if (!IsOverQuota(collection, limits)) return false;
    std::optional<FeatureIndex> index;
    if (!limits.keep_by.empty()) {
      ASSIGN_OR_RETURN(const bool lagging,
                       UpdateIndexes(db, collection, indexes, limits.keep_by, work));
      if (lagging) return true;
      ASSIGN_OR_RETURN(index, FindIndex(db, collection, limits.keep_by));
    }
    const uint64_t needed =
        std::min({VictimsNeeded(collection, limits), kMaxVictims, indexes.memory.limit() / 32});
    ASSIGN_OR_RETURN(victims, ChooseVictims(db, collection, index ? &*index : nullptr,
                                            limits.reservoir, needed));
    if (victims.empty()) return DataLoss("the store is damaged: its records cannot be found");
  }
  // The victims may be larger than the average, or the quota may have been raised.
  const auto is_needed = [&](const Record& /*record*/) {
    return IsOverQuota(collection, limits, 15);
  };
  std::span<const uint64_t> rest = victims;
  RETURN_IF_ERROR(RemoveListed(db, collection, rest, work, is_needed).status());
  if (rest.empty() || !is_needed({})) return IsOverQuota(collection, limits);
  victims.erase(victims.begin(), victims.end() - std::ssize(rest));
  indexes.evictions[{collection.id, collection.family()}] = std::move(victims);
  return true;
}

}  // namespace exampled::storage
