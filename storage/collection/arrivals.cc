#include "storage/collection/arrivals.h"

#include <algorithm>

#include "base/text.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {

Now NextArrival(const Collection& collection, Now now) {
  // After a crash, the age may start from before that of a record in the tail.
  const Now last = collection.newest_arrival();
  return {std::max(last.wall, now.wall), std::max(last.age, now.age)};
}

Status SaveArrival(Database& db, Collection& collection, uint64_t position, Now arrival) {
  if (std::exchange(collection.last_arrival, arrival) == arrival) return OkStatus();
  return db.Run("INSERT OR REPLACE INTO arrivals VALUES (?, ?, ?)", Key(collection.id, position),
                arrival.wall, arrival.age);
}

StatusOr<Now> ArrivalOf(Database& db, const Collection& collection, uint64_t position) {
  if (const Tail::Entry* entry = collection.InTail(position)) return entry->arrival;
  Rows row =
      db.Query("SELECT time, age FROM arrivals WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1",
               Key(collection.id, 0), Key(collection.id, position));
  if (row.Next()) return Now{row.Int(0), row.Int(1)};
  RETURN_IF_ERROR(row.status());
  return DataLoss("the store is damaged: record {} of collection {} has no arrival time",
                  Commas(position), Quote(collection.name));
}

StatusOr<Range> ArrivedTogether(Database& db, const Collection& collection, uint64_t position) {
  if (position >= collection.sealed()) return Range{position, position + 1};
  const int64_t sealed = Key(collection.id, collection.sealed());
  ASSIGN_OR_RETURN(const int64_t next,
                   db.Number(sealed, "SELECT min(id) FROM arrivals WHERE id > ? AND id < ?",
                             Key(collection.id, position), sealed));
  return Range{position, PositionOf(next)};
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

Status DeleteArrivals(Database& db, const Collection& collection, Range removed) {
  return db.Run(
      "DELETE FROM arrivals WHERE id >= ?1 AND id < (SELECT max(id) FROM arrivals WHERE id BETWEEN "
      "?1 AND ?2)",
      Key(collection.id, removed.begin), Key(collection.id, removed.end));
}

}  // namespace exampled::storage
