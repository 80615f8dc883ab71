#include "storage/collection/source_row.h"

namespace exampled::storage {

StatusOr<std::optional<SourceRow>> LoadSourceRow(Database& db, std::string_view collection,
                                                 Owner owner, std::string_view name) {
  const CheckedOverflow checked(db);
  // A named source is void if its collection has been deleted since the row was written.
  Rows row = db.Query(
      "SELECT anonymous, lease, sequence, position, stored, duplicates, skipped, removed, "
      "last_used, run, connection FROM sources WHERE collection = ?1 AND owner = ?2 AND name = ?3 "
      "AND (anonymous OR deletions >= "
      "coalesce((SELECT deletions FROM erasures WHERE collection = ?1), 0))",
      Text{collection}, owner, name);
  if (!row.Next()) {
    RETURN_IF_ERROR(row.status());
    return std::nullopt;
  }
  const auto number = [&](int column) { return static_cast<uint64_t>(row.Int(column)); };
  return SourceRow{.owner = owner,
                   .name = std::string(name),
                   .anonymous = row.Int(0) != 0,
                   .lease = number(1),
                   .sequence = number(2),
                   .offset = std::string(row.Bytes(3)),
                   .stored = number(4),
                   .duplicates = number(5),
                   .skipped = number(6),
                   .removed = number(7),
                   .last_used = row.Int(8),
                   .run = number(9),
                   .connection = number(10)};
}

Status SaveSourceRow(Database& db, std::string_view collection, const SourceRow& source) {
  const auto save = [&](const char* sql) {
    return db.Run(sql, Text{collection}, source.owner, source.name, source.anonymous, source.lease,
                  source.sequence, source.offset, source.stored, source.duplicates, source.skipped,
                  source.last_used, source.removed, source.run, source.connection);
  };
  // An UPDATE overwrites the row in place, which is quicker than replacing it.
  RETURN_IF_ERROR(
      save("UPDATE sources SET anonymous = ?4, lease = ?5, sequence = ?6, position = ?7, "
           "stored = ?8, duplicates = ?9, skipped = ?10, last_used = ?11, removed = ?12, "
           "run = ?13, connection = ?14, deletions = "
           "coalesce((SELECT deletions FROM erasures WHERE collection = ?1), 0) "
           "WHERE collection = ?1 AND owner = ?2 AND name = ?3"));
  if (db.changes() != 0) return OkStatus();
  return save(
      "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "coalesce((SELECT deletions FROM erasures WHERE collection = ?1), 0))");
}

}  // namespace exampled::storage
