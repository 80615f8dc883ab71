#include "storage/index/removal_log.h"

#include <algorithm>

#include "storage/sqlite/format.h"

namespace exampled::storage {

Status LogRemovals(Database& db, const Collection& collection, std::span<const Range> runs) {
  ASSIGN_OR_RETURN(const int64_t indexed,
                   db.Number(0, "SELECT 1 FROM feature_indexes WHERE id BETWEEN ? AND ? LIMIT 1",
                             Key(collection.id, 0), Key(collection.id, kPositionLimit)));
  if (indexed == 0) return OkStatus();
  uint64_t version = collection.version();
  for (const Range run : runs) version -= run.size();
  for (const Range run : runs) {
    const int64_t before = Key(collection.id, version);
    const int64_t after = Key(collection.id, version += run.size());
    // Retention removes one run after another from the front, and they all become one row.
    RETURN_IF_ERROR(
        db.Run("UPDATE OR REPLACE removals SET id = ?, end_position = ? WHERE id = ? AND "
               "end_position = ?",
               after, run.end, before, run.begin));
    if (db.changes() != 0) continue;
    RETURN_IF_ERROR(
        db.Run("INSERT OR REPLACE INTO removals VALUES (?, ?, ?)", after, run.begin, run.end));
  }
  return OkStatus();
}

SegmentMask Removals::MaskOf(uint64_t segment) const {
  SegmentMask mask;
  if (const auto found = by_segment.find(segment); found != by_segment.end()) {
    for (const Run run : found->second) AddToMask({run.first, run.last + uint64_t{1}}, mask);
  }
  return mask;
}

StatusOr<std::optional<Removals>> LoadRemovals(Database& db, const Collection& collection,
                                               Range versions, size_t max_segments) {
  Removals removals{.version = versions.begin};
  Rows row = db.Query("SELECT * FROM removals WHERE id > ? AND id <= ?",
                      Key(collection.id, versions.begin), Key(collection.id, kPositionLimit));
  while (removals.version < versions.end && row.Next()) {
    const uint64_t end = row.Int(2);
    const uint64_t unseen = PositionOf(row.Int(0)) - removals.version;
    if (unseen > end - row.Int(1)) return std::nullopt;
    for (uint64_t at = end - unseen; at < end && removals.version < versions.end;) {
      const uint64_t segment = SegmentOf(at);
      if (removals.by_segment.size() == max_segments && !removals.by_segment.contains(segment))
        return removals;
      const uint64_t count =
          std::min({end - at, SegmentPositions(segment).end - at, versions.end - removals.version});
      removals.by_segment[segment].push_back(
          {static_cast<uint16_t>(at), static_cast<uint16_t>(at + count - 1)});
      at += count;
      removals.version += count;
    }
  }
  RETURN_IF_ERROR(row.status());
  if (removals.version != versions.end) return std::nullopt;
  return removals;
}

StatusOr<uint64_t> OldestLoggedVersion(Database& db, const Collection& collection) {
  ASSIGN_OR_RETURN(
      const int64_t key,
      db.Number(Key(collection.id, collection.version()),
                "SELECT id - (end_position - first_position) FROM removals WHERE id BETWEEN ? AND "
                "? LIMIT 1",
                Key(collection.id, 0), Key(collection.id, kPositionLimit)));
  return PositionOf(key);
}

Status TrimRemovalLog(Database& db, const Collection& collection, uint64_t version) {
  const int64_t key = Key(collection.id, version);
  RETURN_IF_ERROR(
      db.Run("DELETE FROM removals WHERE id BETWEEN ? AND ?", Key(collection.id, 0), key));
  return db.Run(
      "UPDATE removals SET first_position = max(first_position, end_position - (id - ?1)) WHERE id "
      "= (SELECT min(id) FROM removals WHERE id BETWEEN ?1 AND ?2)",
      key, Key(collection.id, kPositionLimit));
}

}  // namespace exampled::storage
