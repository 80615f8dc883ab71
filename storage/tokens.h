// What a token means in a collection, and why it might mean nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/collection.h"
#include "storage/place.h"
#include "storage/sql.h"

namespace exampled::storage {

struct ResolvedToken {
  Place place;
  // The token knows nothing of positions from here on.
  uint64_t horizon = 0;
};

// Takes a minted token or a producer's.
StatusOr<ResolvedToken> ResolveToken(Database& db, const Collection& collection,
                                     std::string_view token);

// Where a producer's token resumes; absent if the collection does not know it.
StatusOr<std::optional<Place>> FindProducerToken(Database& db, const Collection& collection,
                                                 std::string_view token);

}  // namespace exampled::storage
