#include "storage/collection/replacements.h"

#include "storage/sqlite/format.h"

namespace exampled::storage {

StatusOr<bool> Replacements::Search(uint64_t position) {
  const int64_t end = Key(collection_, kPositionLimit);
  ASSIGN_OR_RETURN(const int64_t next,
                   db_.Number(end, "SELECT min(id) FROM replacements WHERE id BETWEEN ? AND ?",
                              Key(collection_, position), end));
  plain_ = {position, PositionOf(next)};
  return plain_.size() == 0;
}

StatusOr<uint64_t> Replacements::OriginalOf(uint64_t position) {
  const int64_t key = Key(collection_, position);
  ASSIGN_OR_RETURN(const int64_t original,
                   db_.Number(key, "SELECT original FROM replacements WHERE id = ?", key));
  return PositionOf(original);
}

StatusOr<uint64_t> Replacements::LatestOf(uint64_t position) {
  ASSIGN_OR_RETURN(const uint64_t original, OriginalOf(position));
  const int64_t key = Key(collection_, original);
  ASSIGN_OR_RETURN(const int64_t latest,
                   db_.Number(key, "SELECT max(id) FROM replacements WHERE original = ?", key));
  return PositionOf(latest);
}

Status Replacements::Add(uint64_t old_position, uint64_t new_position) {
  ASSIGN_OR_RETURN(const uint64_t original, OriginalOf(old_position));
  return db_.Run("INSERT OR REPLACE INTO replacements VALUES (?, ?)",
                 Key(collection_, new_position), Key(collection_, original));
}

Status Replacements::Forget(Range removed) {
  return db_.Run(
      "DELETE FROM replacements WHERE original IN (SELECT original FROM replacements AS last "
      "WHERE id >= ?1 + ?2 AND id < ?1 + ?3 "
      "AND NOT EXISTS (SELECT 1 FROM replacements WHERE original = last.original AND id > last.id) "
      "AND NOT EXISTS (SELECT 1 FROM retired_tokens "
      "WHERE collection = ?4 AND resume_at = last.id - ?1 + 1))",
      Key(collection_, 0), removed.begin, removed.end, collection_);
}

}  // namespace exampled::storage
