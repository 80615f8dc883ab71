#include "storage/index/index_update.h"

#include <xxhash.h>

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/text.h"
#include "exampled/proto/index.pb.h"
#include "storage/chunk/chunk_reader.h"
#include "storage/collection/replacements.h"
#include "storage/index/feature_index.h"
#include "storage/index/removal_log.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr int64_t kBytesToIndexAtOnce = 16 << 20;
constexpr int64_t kEntryCost = 64;
constexpr int64_t kSegmentsAtOnce = 16;
constexpr int kMaxWeightings = 16;

// The removal log has room for a collection to be replaced this many times over, and for at least
// this many records. That bounds the indexes of a collection that has a quota.
constexpr uint64_t kLoggedTurnovers = 4;
constexpr uint64_t kLeastLoggedRecords = 100'000;

// An index whose values are in memory, to be changed and then saved.
class OpenIndex {
 public:
  OpenIndex(Database& db, const Collection& collection, FeatureIndex index)
      : db_(db), collection_(collection), index_(std::move(index)), segments_(db, index_.id) {}

  const FeatureIndex& index() const { return index_; }
  bool has_seen_all_removals() const { return saved_.version() == collection_.version(); }
  uint64_t most_records() const { return saved_.most_records(); }
  bool has_overflowed() const { return values_.contains(IndexEntry::kOverflow); }
  // Returns whether it has records whose values found no room, though they would now.
  bool has_stale_overflow() const {
    return has_overflowed() &&
           ids_.size() + values_.at(IndexEntry::kOverflow).records <= kMaxFeatureValues;
  }
  bool has_only_missing() const {
    return values_.size() == 1 && values_.contains(IndexEntry::kMissing);
  }

  Status Load() {
    RETURN_IF_ERROR(LoadIndexValues(db_, index_, saved_));
    for (int i = 0; i < saved_.ids_size(); ++i) {
      values_[saved_.ids(i)] = {saved_.hashes(i), saved_.ranks(i), saved_.records(i)};
      if (saved_.ids(i) > IndexEntry::kOverflow) ids_[saved_.hashes(i)] = saved_.ids(i);
    }
    return OkStatus();
  }

  // Empties the index. Tokens that depended on it stay valid only if it comes out the same again.
  Status Reset() {
    changed_ = true;
    index_.serial = RandomId();
    index_.covered = 0;
    values_.clear();
    ids_.clear();
    saved_.Clear();
    saved_.set_next_id(IndexEntry::kOverflow + 1);
    saved_.set_version(collection_.version());
    return segments_.DeleteAll();
  }

  void Keep() { changed_ |= !std::exchange(index_.kept, true); }

  // Subtracts some removed records from the counts, and drops the values that have none left.
  Status SubtractRemovals(WorkLimit work) {
    if (has_seen_all_removals()) return OkStatus();
    ASSIGN_OR_RETURN(const std::optional<Removals> removals,
                     LoadRemovals(db_, collection_, {saved_.version(), collection_.version()},
                                  work.Of(kSegmentsAtOnce)));
    // Only damage makes records vanish without being logged.
    if (!removals) return Reset();
    for (const auto& [segment, runs] : removals->by_segment) {
      RETURN_IF_ERROR(segments_.Load(segment, entries_));
      const SegmentMask removed = removals->MaskOf(segment);
      for (const IndexEntry& entry : entries_) {
        const auto value = removed[entry.offset] ? values_.find(entry.value) : values_.end();
        if (value == values_.end() || --value->second.records != 0) continue;
        ids_.erase(value->second.hash);
        values_.erase(value);
      }
    }
    saved_.set_version(removals->version);
    changed_ = true;
    return OkStatus();
  }

  void AddWeighting(const FeatureValues& features, const IndexUse& use) {
    const uint32_t id = use.weighting();
    auto& weightings = *saved_.mutable_weightings();
    const auto is_same = [&](const auto& each) { return each.id() == id; };
    if (id == 0 || std::any_of(weightings.begin(), weightings.end(), is_same)) return;
    if (weightings.size() == kMaxWeightings) weightings.DeleteSubrange(0, 1);
    stored::IndexValues::Weighting& added = *weightings.Add();
    added.set_id(id);
    for (const auto& [name, weight] : use.weights) {
      for (const std::string& value : features.named(name)) {
        const uint64_t hash = HashOf(value);
        (*added.mutable_by_hash())[hash] = weight;
        if (ids_.contains(hash)) (*added.mutable_by_id())[ids_.at(hash)] = weight;
      }
    }
    changed_ = true;
  }

  // Adds entries for some of the records that are not covered yet.
  Status AddRecords(const FeatureValues& features, const IndexUse& use, WorkLimit work) {
    Gaps gaps(db_, collection_);
    ChunkReader chunks(db_, collection_, true);
    Replacements replacements(db_, collection_);
    std::string value;
    Status status;
    for (int64_t budget = work.Of(kBytesToIndexAtOnce);
         status.ok() && budget > 0 && index_.covered < collection_.next;) {
      changed_ = true;
      const uint64_t segment = SegmentOf(index_.covered);
      const uint64_t end = std::min(collection_.next, SegmentPositions(segment).end);
      RETURN_IF_ERROR(segments_.Load(segment, entries_));
      for (; budget > 0 && index_.covered < end; budget -= kEntryCost) {
        ASSIGN_OR_RETURN(const uint64_t position, gaps.SkipRemoved(index_.covered));
        if (std::exchange(index_.covered, position) != position) {
          saved_.set_gaps(saved_.gaps() + 1);
          continue;
        }
        Record record;
        const Status read = use.feature.empty() ? OkStatus() : chunks.Read(position, record);
        if (!read.ok() &&
            (!absl::IsDataLoss(read) || use.purpose != IndexUse::Purpose::kEviction)) {
          status = read;
          break;
        }
        const bool found =
            use.feature.empty() || (read.ok() && features.find(record.example, use.feature, value));
        ASSIGN_OR_RETURN(const bool replaces, replacements.Contains(position));
        AddEntry(found ? IdOf(HashOf(value)) : IndexEntry::kMissing, index_.covered++, replaces);
        budget -= std::ssize(record.example);
      }
      std::ranges::stable_sort(entries_, {}, &IndexEntry::value);
      RETURN_IF_ERROR(segments_.Save(segment, entries_));
    }
    saved_.set_most_records(std::max(saved_.most_records(), collection_.records));
    return status;
  }

  Status Save() {
    if (!changed_) return OkStatus();
    saved_.clear_hashes();
    saved_.clear_ids();
    saved_.clear_ranks();
    saved_.clear_records();
    for (const auto& [id, value] : values_) {
      saved_.add_hashes(value.hash);
      saved_.add_ids(id);
      saved_.add_ranks(value.rank);
      saved_.add_records(value.records);
    }
    RETURN_IF_ERROR(SaveIndexValues(db_, index_, saved_));
    return db_.Run("INSERT OR REPLACE INTO feature_indexes VALUES (?, ?, ?, ?, ?)", index_.id,
                   index_.feature, index_.serial, index_.covered, index_.kept);
  }

 private:
  struct Value {
    uint64_t hash = 0;
    uint64_t rank = 0;
    uint64_t records = 0;
  };

  uint64_t HashOf(std::string_view value) const {
    return XXH3_64bits_withSeed(value.data(), value.size(), index_.serial);
  }

  uint32_t IdOf(uint64_t hash) {
    if (const auto known = ids_.find(hash); known != ids_.end()) return known->second;
    const uint32_t id = saved_.next_id();
    if (ids_.size() == kMaxFeatureValues || id == UINT32_MAX) return IndexEntry::kOverflow;
    saved_.set_next_id(id + 1);
    for (stored::IndexValues::Weighting& each : *saved_.mutable_weightings()) {
      if (each.by_hash().count(hash) != 0) (*each.mutable_by_id())[id] = each.by_hash().at(hash);
    }
    values_[id].hash = hash;
    return ids_[hash] = id;
  }

  void AddEntry(uint32_t id, uint64_t position, bool is_replacement) {
    Value& value = values_[id];
    const uint64_t first_rank = saved_.gaps() << kRankBits;
    if ((value.rank ^ first_rank) >> kRankBits != 0) value.rank = first_rank;
    ++value.records;
    // A replacement belongs earlier in its recording, so it gets a rank that is next to no other.
    constexpr uint64_t kTopBit = uint64_t{1} << 63;
    const uint64_t rank = is_replacement ? kTopBit + 2 * position : value.rank++;
    entries_.push_back({rank, id, static_cast<uint32_t>(position % kSegmentSize)});
  }

  Database& db_;
  const Collection& collection_;
  FeatureIndex index_;
  SegmentTable segments_;
  stored::IndexValues saved_;
  absl::flat_hash_map<uint32_t, Value> values_;
  absl::flat_hash_map<uint64_t, uint32_t> ids_;
  std::vector<IndexEntry> entries_;
  bool changed_ = false;
};

// Returns the id for a new index: a free one, or else that of an index which is not kept.
// Retention has an id in reserve, so that no read can stop it.
StatusOr<int64_t> NewIndexId(Database& db, const Collection& collection,
                             IndexUse::Purpose purpose) {
  ASSIGN_OR_RETURN(const std::vector<FeatureIndex> indexes, ListIndexes(db, collection));
  for (size_t slot = 0; slot < kMaxIndexes; ++slot) {
    const int64_t id = Key(collection.id, slot);
    if (std::ranges::count(indexes, id, &FeatureIndex::id) == 0) return id;
  }
  const auto spare = std::ranges::find(indexes, false, &FeatureIndex::kept);
  if (spare != indexes.end()) return spare->id;
  if (purpose == IndexUse::Purpose::kEviction) return Key(collection.id, kMaxIndexes);
  return FailedPrecondition(
      "reads of collection {} depend on the indexes of {} other features, which is the limit",
      Quote(collection.name), kMaxIndexes);
}

// Drops some of the removal log within `versions`, and returns whether any of that is left.
StatusOr<bool> DropHistory(Database& db, const Collection& collection,
                           std::span<const FeatureIndex> indexes, Range versions, WorkLimit work) {
  ASSIGN_OR_RETURN(const std::optional<Removals> removals,
                   LoadRemovals(db, collection, versions, work.Of(kSegmentsAtOnce)));
  std::vector<IndexEntry> entries;
  for (const auto& [segment, runs] : removals ? removals->by_segment : Removals().by_segment) {
    const SegmentMask removed = removals->MaskOf(segment);
    for (const FeatureIndex& index : indexes) {
      SegmentTable table(db, index.id);
      RETURN_IF_ERROR(table.Load(segment, entries));
      if (std::erase_if(entries, [&](const IndexEntry& each) { return removed[each.offset]; }) != 0)
        RETURN_IF_ERROR(table.Save(segment, entries));
    }
  }
  const uint64_t reached = removals ? removals->version : versions.end;
  RETURN_IF_ERROR(TrimRemovalLog(db, collection, reached));
  return reached < versions.end;
}

}  // namespace

StatusOr<uint64_t> UpdateIndex(Database& db, const Collection& collection,
                               const FeatureValues& values, const IndexUse& use, WorkLimit work) {
  ASSIGN_OR_RETURN(std::optional<FeatureIndex> found, FindIndex(db, collection, use.feature));
  ASSIGN_OR_RETURN(const int64_t id, found ? found->id : NewIndexId(db, collection, use.purpose));
  OpenIndex open(db, collection, found.value_or(FeatureIndex{id, use.feature}));
  RETURN_IF_ERROR(found ? open.Load() : open.Reset());
  if (use.purpose == IndexUse::Purpose::kEviction) open.Keep();
  RETURN_IF_ERROR(open.SubtractRemovals(work));
  open.AddWeighting(values, use);
  // A damaged record stops the index right before it, and what it has by then must be saved.
  const Status added =
      open.has_seen_all_removals() ? open.AddRecords(values, use, work) : OkStatus();
  RETURN_IF_ERROR(absl::IsDataLoss(added) ? open.Save() : added);
  RETURN_IF_ERROR(added);

  const uint64_t left = std::max<uint64_t>(collection.next - open.index().covered,
                                           open.has_seen_all_removals() ? 0 : 1);
  if (!open.index().kept && (open.has_overflowed() || (left == 0 && open.has_only_missing()))) {
    RETURN_IF_ERROR(DropIndex(db, collection, open.index()));
    return open.has_overflowed() ? TooManyValues(use.feature) : NoRecordHas(use.feature);
  }
  if (left == 0 && use.purpose == IndexUse::Purpose::kReading) open.Keep();
  RETURN_IF_ERROR(open.Save());
  return left;
}

StatusOr<bool> PurgeIndexes(Database& db, const Collection& collection, WorkLimit work) {
  ASSIGN_OR_RETURN(const std::vector<FeatureIndex> indexes, ListIndexes(db, collection));
  if (indexes.empty()) return false;
  uint64_t logged = kLeastLoggedRecords;
  for (const FeatureIndex& index : indexes) {
    // No token can lead to a record any more, so nothing depends on the index.
    if (collection.records == 0) {
      RETURN_IF_ERROR(DropIndex(db, collection, index));
      return true;
    }
    OpenIndex open(db, collection, index);
    RETURN_IF_ERROR(open.Load());
    RETURN_IF_ERROR(open.SubtractRemovals(work));
    if (open.has_stale_overflow()) RETURN_IF_ERROR(open.Reset());
    RETURN_IF_ERROR(open.Save());
    if (!open.has_seen_all_removals()) return true;
    logged = std::max(logged, kLoggedTurnovers * open.most_records());
  }
  // The log grows by a quarter before it is cut, so that segments are not rewritten for little.
  ASSIGN_OR_RETURN(const uint64_t oldest, OldestLoggedVersion(db, collection));
  if (collection.version() - oldest <= logged + logged / 4) return false;
  return DropHistory(db, collection, indexes, {oldest, collection.version() - logged}, work);
}

}  // namespace exampled::storage
