// What a token means in a collection, and why it might mean nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/collection/collection.h"
#include "storage/read/resume_point.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

struct ResolvedToken {
  ResumePoint point;
  // The token knows nothing of positions from here on.
  uint64_t horizon = 0;
};

// Takes a minted token or a producer's.
StatusOr<ResolvedToken> ResolveToken(Database& db, const Collection& collection,
                                     std::string_view token);

// Where a producer's token resumes; absent if the collection does not know it.
StatusOr<std::optional<ResumePoint>> FindProducerToken(Database& db, const Collection& collection,
                                                       std::string_view token);

}  // namespace exampled::storage
