// Retention, which removes a collection's records and tokens once they pass its limits.
#pragma once

#include <cstdint>
#include <optional>

#include "storage/collection/age_clock.h"
#include "storage/collection/collection_limits.h"
#include "storage/collection/work_limit.h"

namespace exampled::storage {

struct Collection;
struct Indexes;

// The outcome of one call of ExpireSome.
struct Expiry {
  // Whether records had to go because of their tokens.
  bool over_token_quota = false;
  // The number of records that it removed, and their size with their tokens.
  uint64_t removed = 0;
  uint64_t removed_bytes = 0;
  // Whether Store::PurgeStep or Store::TruncateWal may find anything that has expired.
  bool needs_purge = false;
  // Whether it has taken records from among others, which leaves work for Store::CompactStep.
  bool needs_compaction = false;
  // Whether there may be more to remove now.
  bool more = false;
  // How long it is until the oldest remaining record is too old.
  std::optional<int64_t> next_in_ms;
};

// Removes a few megabytes of what is past the limits, and saves the collection. It purges only
// chunks that are wholly expired, so that a trickle of appends does not rewrite one each time.
StatusOr<Expiry> ExpireSome(Database& db, Collection& collection, Indexes& indexes,
                            const CollectionLimits& limits, Now now, WorkLimit work);

// Applies backpressure to appends that outrun background retention. If the collection is far past a
// limit, this removes about as much as the transaction has added since `before`. It adds the
// number of records to `removed`.
Status ExpireToKeepUp(Database& db, const Collection& before, Indexes& indexes,
                      const CollectionLimits& limits, Now now, uint64_t& removed);

}  // namespace exampled::storage
