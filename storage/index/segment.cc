#include "storage/index/segment.h"

#include <string>

#include "base/wire_format.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr int kSegmentNumberBits = kPositionBits - kSegmentBits;

bool DecodeEntries(std::string_view row, std::vector<IndexEntry>& entries) {
  entries.reserve(std::min(row.size(), kSegmentSize));
  uint64_t offset = 0;
  uint64_t value = 0;
  uint64_t rank = 0;
  for (uint64_t number = 0; TakeVarint(row, number); ++rank) {
    const bool starts_run = number % 2 != 0;
    offset = number / 2 + (starts_run ? 0 : offset);
    if (offset >= kSegmentSize) return false;
    if (starts_run && !(TakeVarint(row, value) && TakeVarint(row, rank))) return false;
    entries.push_back({rank, static_cast<uint32_t>(value), static_cast<uint32_t>(offset)});
  }
  return row.empty();
}

}  // namespace

void AddToMask(Range positions, SegmentMask& mask) {
  if (positions.size() == kSegmentSize) {
    mask.set();
    return;
  }
  for (uint64_t at = positions.begin; at < positions.end; ++at) mask[at % kSegmentSize] = true;
}

StatusOr<SegmentMask> LiveMask(Database& db, const Collection& collection, Range positions) {
  SegmentMask mask;
  RETURN_IF_ERROR(Gaps(db, collection).VisitLive(positions, [&](Range run) {
    AddToMask(run, mask);
    return true;
  }));
  return mask;
}

SegmentTable::SegmentTable(Database& db, int64_t index)
    : db_(db), first_key_(Key(index >> kPositionBits, PositionOf(index) << kSegmentNumberBits)) {}

StatusOr<std::vector<uint64_t>> SegmentTable::List(Range positions) {
  std::vector<uint64_t> segments;
  if (positions.begin >= positions.end) return segments;
  Rows row = db_.Query("SELECT id FROM index_segments WHERE id BETWEEN ? AND ?",
                       KeyOf(SegmentOf(positions.begin)), KeyOf(SegmentOf(positions.end - 1)));
  while (row.Next()) segments.push_back(row.Int(0) - first_key_);
  RETURN_IF_ERROR(row.status());
  return segments;
}

Status SegmentTable::Load(uint64_t segment, std::vector<IndexEntry>& entries) {
  entries.clear();
  const CheckedOverflow checked(db_);
  Rows row = db_.Query("SELECT data FROM index_segments WHERE id = ?", KeyOf(segment));
  if (!row.Next() || DecodeEntries(row.Bytes(0), entries)) return row.status();
  return DataLoss("the store is damaged: the index of a feature is garbled");
}

Status SegmentTable::Save(uint64_t segment, std::span<const IndexEntry> entries) {
  if (entries.empty()) return db_.Run("DELETE FROM index_segments WHERE id = ?", KeyOf(segment));
  std::string row;
  const IndexEntry* last = nullptr;
  for (const IndexEntry& entry : entries) {
    if (last != nullptr && entry.value == last->value && entry.rank == last->rank + 1) {
      AppendVarint(2 * uint64_t{entry.offset - last->offset}, row);
    } else {
      for (const uint64_t number :
           {2 * uint64_t{entry.offset} + 1, uint64_t{entry.value}, entry.rank})
        AppendVarint(number, row);
    }
    last = &entry;
  }
  return db_.Run("INSERT OR REPLACE INTO index_segments VALUES (?, ?)", KeyOf(segment), row);
}

Status SegmentTable::DeleteAll() {
  return db_.Run("DELETE FROM index_segments WHERE id BETWEEN ? AND ?", KeyOf(0),
                 KeyOf(SegmentOf(kPositionLimit)));
}

}  // namespace exampled::storage
