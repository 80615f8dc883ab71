#include "storage/collection/identity.h"

#include <utility>

#include "base/bytes.h"
#include "base/text.h"

namespace exampled::storage {

Status RenewIdentity(Database& db, Collection& collection, uint64_t run) {
  if (std::exchange(collection.appending_run, run) == run) return OkStatus();
  RETURN_IF_ERROR(db.Run("INSERT OR REPLACE INTO former_identities VALUES (?, ?, ?)",
                         collection.identity, Text{collection.name}, collection.next));
  for (int64_t taken = 1; taken != 0;) {
    collection.identity = uint64_t{collection.family()} << 32 | RandomId() >> 32;
    ASSIGN_OR_RETURN(taken, db.Number(0, "SELECT 1 FROM former_identities WHERE identity = ?",
                                      collection.identity));
  }
  return OkStatus();
}

StatusOr<Identity> IdentityFor(Database& db, const Collection& collection, uint64_t reach) {
  Rows former = db.Query(
      "SELECT identity, valid_until FROM former_identities WHERE name = ? AND valid_until >= ? "
      "ORDER BY valid_until LIMIT 1",
      Text{collection.name}, reach);
  if (former.Next())
    return Identity{static_cast<uint64_t>(former.Int(0)), static_cast<uint64_t>(former.Int(1))};
  RETURN_IF_ERROR(former.status());
  return Identity{collection.identity, collection.next};
}

StatusOr<uint64_t> HorizonOf(Database& db, const Collection& collection, uint64_t identity) {
  if (identity == collection.identity) return collection.next;
  Rows known = db.Query(
      "SELECT name, valid_until FROM former_identities WHERE identity = ?1 "
      "UNION ALL SELECT name, NULL FROM collections WHERE identity = ?1",
      identity);
  if (!known.Next()) {
    RETURN_IF_ERROR(known.status());
    if (identity >> 32 == collection.family()) return PastRestore(collection);
    return FailedPrecondition("the token is from another store");
  }
  if (known.Bytes(0) != collection.name) {
    return FailedPrecondition("the token is from another collection, not from {}",
                              Quote(collection.name));
  }
  if (known.IsNull(1)) {
    return FailedPrecondition(
        "the token is from an earlier collection {} that was deleted; start the new one from its "
        "beginning",
        Quote(collection.name));
  }
  return known.Int(1);
}

Status PastRestore(const Collection& collection) {
  return OutOfRange(
      "the token is from past the point that a restore took collection {} back to; copying an "
      "older state folder back counts as a restore",
      Quote(collection.name));
}

}  // namespace exampled::storage
