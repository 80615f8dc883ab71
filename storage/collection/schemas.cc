#include "storage/collection/schemas.h"

#include "base/bytes.h"
#include "base/crc32c.h"
#include "base/text.h"

namespace exampled::storage {

StatusOr<uint64_t> LoadSchemaId(Database& db, std::string_view collection) {
  return db.Number(0, "SELECT id FROM schemas WHERE collection = ?", Text{collection});
}

StatusOr<std::string> LoadSchema(Database& db, std::string_view collection) {
  Rows row = db.Query("SELECT checksum, data FROM schemas WHERE collection = ?", Text{collection});
  if (!row.Next()) {
    RETURN_IF_ERROR(row.status());
    return "";
  }
  if (Crc32c(row.Bytes(1)) == row.Int(0)) return std::string(row.Bytes(1));
  return DataLoss("the store is damaged: the schema of collection {} fails its checksum",
                  Quote(collection));
}

Status SaveSchema(Database& db, std::string_view collection, std::string_view schema) {
  if (schema.empty()) return db.Run("DELETE FROM schemas WHERE collection = ?", Text{collection});
  return db.Run("INSERT OR REPLACE INTO schemas VALUES (?, ?, ?, ?)", Text{collection}, RandomId(),
                Crc32c(schema), schema);
}

}  // namespace exampled::storage
