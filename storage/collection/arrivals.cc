#include "storage/collection/arrivals.h"

#include <algorithm>

#include "base/text.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {

Status NoteArrival(Database& db, Collection& collection, Now now) {
  if (now.wall <= collection.last_arrival && now.age == collection.last_age) return OkStatus();
  collection.last_arrival = std::max(collection.last_arrival, now.wall);
  collection.last_age = now.age;
  return db.Run("INSERT OR REPLACE INTO arrivals VALUES (?, ?, ?)",
                Key(collection.id, collection.next), collection.last_arrival, collection.last_age);
}

StatusOr<Now> ArrivalOf(Database& db, const Collection& collection, uint64_t position) {
  Rows row =
      db.Query("SELECT time, age FROM arrivals WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1",
               Key(collection.id, 0), Key(collection.id, position));
  if (row.Next()) return Now{row.Int(0), row.Int(1)};
  RETURN_IF_ERROR(row.status());
  return DataLoss("the store is damaged: record {} of collection {} has no arrival time",
                  Commas(position), Quote(collection.name));
}

StatusOr<uint64_t> PositionAt(Database& db, const Collection& collection, int64_t time,
                              int64_t Now::*kind) {
  Range open{collection.first, collection.next};
  while (open.size() != 0) {
    const uint64_t middle = open.begin + open.size() / 2;
    ASSIGN_OR_RETURN(const Now arrival, ArrivalOf(db, collection, middle));
    open = arrival.*kind < time ? Range{middle + 1, open.end} : Range{open.begin, middle};
  }
  return open.begin;
}

Status DeleteArrivalsBefore(Database& db, const Collection& collection, uint64_t position) {
  return db.Run(
      "DELETE FROM arrivals WHERE id >= ?1 AND id < (SELECT max(id) FROM arrivals WHERE id BETWEEN "
      "?1 AND ?2)",
      Key(collection.id, 0), Key(collection.id, position));
}

}  // namespace exampled::storage
