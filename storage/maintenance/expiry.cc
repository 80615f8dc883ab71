#include "storage/maintenance/expiry.h"

#include <algorithm>

#include "storage/collection/arrivals.h"
#include "storage/collection/token_quota.h"
#include "storage/maintenance/eviction.h"
#include "storage/maintenance/removal.h"

namespace exampled::storage {
namespace {

// A collection may be this far past each limit before its appends have to make room themselves.
constexpr uint64_t kBytesSlack = 8 << 20;
constexpr uint64_t kTokenBytesSlack = 1 << 20;
int64_t AgeSlackMs(int64_t max_age_ms) { return std::max<int64_t>(1000, max_age_ms / 50); }

// Returns whether `value` has grown from `before`, and is more than `slack` past its limit.
bool GrewFarPast(uint64_t value, uint64_t before, std::optional<uint64_t> limit, uint64_t slack) {
  return limit && value > before && value > *limit && value - *limit > slack;
}

StatusOr<bool> IsFallingBehind(Database& db, const Collection& collection, const Collection& before,
                               const CollectionLimits& limits, Now now) {
  // A round of eviction takes a sixteenth of the records, and the background needs time for that.
  const uint64_t slack = std::max(kBytesSlack, limits.evicts() ? collection.bytes / 8 : 0);
  const uint64_t record_bytes =
      (collection.bytes + collection.live_token_bytes) / std::max<uint64_t>(collection.records, 1);
  if (GrewFarPast(collection.bytes, before.bytes, limits.max_bytes, slack) ||
      GrewFarPast(collection.records, before.records, limits.max_records,
                  slack / std::max<uint64_t>(record_bytes, 1)) ||
      GrewFarPast(collection.live_token_bytes, before.live_token_bytes, limits.live_token_quota(),
                  kTokenBytesSlack) ||
      GrewFarPast(collection.other_token_bytes, before.other_token_bytes,
                  limits.other_token_quota(), kTokenBytesSlack)) {
    return true;
  }
  // Smaller appends cannot outrun background retention, so they skip the query below.
  const bool large =
      collection.records > before.records + 512 || collection.bytes > before.bytes + (256 << 10);
  if (!limits.max_age_ms || !large) return false;
  ASSIGN_OR_RETURN(const Now oldest, ArrivalOf(db, collection, collection.first));
  return now.age - oldest.age - *limits.max_age_ms > AgeSlackMs(*limits.max_age_ms);
}

StatusOr<int64_t> TimeUntilTooOld(Database& db, const Collection& collection, int64_t max_age_ms,
                                  Now now) {
  constexpr int64_t kAskAgainMs = 3'600'000;
  ASSIGN_OR_RETURN(const Now oldest, ArrivalOf(db, collection, collection.first));
  const int64_t wait = oldest.age + max_age_ms - now.age;
  // Once the wall clock is set, the time that the device was off may be added to the age.
  return now.wall < AgeClock::kClockIsSetMs ? std::min(wait, kAskAgainMs) : wait;
}

}  // namespace

StatusOr<Expiry> ExpireSome(Database& db, Collection& collection, Indexes& indexes,
                            const CollectionLimits& limits, Now now, WorkLimit work) {
  uint64_t too_old = collection.first;
  if (limits.max_age_ms) {
    ASSIGN_OR_RETURN(too_old,
                     PositionAt(db, collection, now.age - *limits.max_age_ms + 1, &Now::age));
  }
  const auto too_big = [&] { return !limits.evicts() && IsOverQuota(collection, limits); };
  Expiry expiry{.over_token_quota =
                    collection.live_token_bytes > limits.live_token_quota().value_or(UINT64_MAX)};
  const uint64_t bytes_before = collection.bytes + collection.live_token_bytes;
  if (collection.first < too_old || too_big()) {
    ASSIGN_OR_RETURN(expiry.removed, RemoveOldest(db, collection, work, [&](const Record& record) {
                       return record.position < too_old || too_big();
                     }));
  }
  bool evicting = false;
  if (limits.evicts() && collection.first >= too_old) {
    const uint64_t records = collection.records;
    ASSIGN_OR_RETURN(evicting, EvictSome(db, collection, indexes, limits, work));
    expiry.removed += records - collection.records;
    expiry.needs_compaction = collection.records != records;
  }
  expiry.removed_bytes = bytes_before - collection.bytes - collection.live_token_bytes;
  ASSIGN_OR_RETURN(const bool purged, PurgeFront(db, collection, Purging::kWholeChunks, work));
  const uint64_t other_quota = limits.other_token_quota().value_or(UINT64_MAX);
  ASSIGN_OR_RETURN(const bool trimmed, TrimTokens(db, collection, work, other_quota));
  if (trimmed) RETURN_IF_ERROR(SaveCollection(db, collection));

  expiry.needs_purge =
      purged || trimmed || expiry.needs_compaction || collection.purged < collection.first;
  expiry.more =
      trimmed || evicting || (expiry.removed != 0 && (collection.first < too_old || too_big()));
  if (limits.max_age_ms && collection.records != 0) {
    ASSIGN_OR_RETURN(expiry.next_in_ms, TimeUntilTooOld(db, collection, *limits.max_age_ms, now));
  }
  return expiry;
}

Status ExpireToKeepUp(Database& db, const Collection& before, Indexes& indexes,
                      const CollectionLimits& limits, Now now, uint64_t& removed) {
  ASSIGN_OR_RETURN(std::optional<Collection> collection, FindCollection(db, before.name));
  for (bool more = collection.has_value(); more;) {
    ASSIGN_OR_RETURN(const bool behind, IsFallingBehind(db, *collection, before, limits, now));
    if (!behind) break;
    ASSIGN_OR_RETURN(const Expiry expiry,
                     ExpireSome(db, *collection, indexes, limits, now, WorkLimit()));
    removed += expiry.removed;
    more = expiry.more;
  }
  return OkStatus();
}

}  // namespace exampled::storage
