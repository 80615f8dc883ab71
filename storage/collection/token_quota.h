// The token quota, which counts the disk space that producers' tokens take, and deletes old tokens
// to bound it.
//
// A collection has two counters. `live_token_bytes` is for its records: their tokens, and their
// entries in chunks. `other_token_bytes` is for markers, and for retired tokens, which are those of
// removed records. Both started from 0 when the store was upgraded to format 2, so that the upgrade
// removes nothing. The functions here change the counters, and the caller saves the collection.
#pragma once

#include <cstdint>
#include <string_view>

#include "storage/collection/collection.h"
#include "storage/collection/work_limit.h"

namespace exampled::storage {

// Returns what a record adds to `live_token_bytes`. `token_size` is 0 if it has no token.
uint64_t LiveTokenBytes(size_t token_size);

// Lowers a counter, but not below 0, since it may never have counted what is being removed.
void SaturatingSubtract(uint64_t& counter, uint64_t amount);

// Adds a marker. Its token must already be in the token index.
Status AddMarker(Database& db, Collection& collection, uint64_t resume_at, std::string_view token);

// Remembers the token of a record that is being removed.
Status RetireToken(Database& db, Collection& collection, uint64_t resume_at,
                   std::string_view token);

// Does a bounded amount of work towards three goals, and returns whether there was any to do: the
// markers among purged positions are retired, there are at most kRememberedTokens retired tokens,
// and `other_token_bytes` is at most `quota`. It deletes retired tokens first, and then markers.
StatusOr<bool> TrimTokens(Database& db, Collection& collection, WorkLimit work,
                          uint64_t quota = UINT64_MAX);

}  // namespace exampled::storage
