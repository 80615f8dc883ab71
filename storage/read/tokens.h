// The resolution of tokens: what a token means in a collection, or why it is refused.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/collection/token_index.h"
#include "storage/read/resume_point.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

// The resume point of a token that the collection has accepted.
struct ResolvedToken {
  ResumePoint point;
  // The token cannot cover this position or any later one. See identity.h.
  uint64_t horizon = 0;
};

// Resolves a minted token or a producer's token.
StatusOr<ResolvedToken> ResolveToken(Database& db, const Collection& collection,
                                     std::string_view token);

// Returns the position of the record that a token names, or of its replacement, or nullopt if that
// has been removed. An unknown token is NOT_FOUND.
StatusOr<std::optional<uint64_t>> FindRecord(Database& db, const Collection& collection,
                                             std::string_view token);
// Returns the error for a token that was expected to name a record, and does not.
Status NamesNoRecord(std::string_view token);

// Looks for a producer's token in the collection's tail, and then in its index.
StatusOr<std::optional<TokenValue>> FindProducerToken(const Collection& collection,
                                                      TokenIndex& index, std::string_view token);

}  // namespace exampled::storage
