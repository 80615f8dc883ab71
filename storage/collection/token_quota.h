// Accounts for the disk space that producers' tokens take, and forgets old tokens to bound it.
//
// A collection has two counters. `live_token_bytes` is for its records: their tokens, and their
// entries in chunks. `other_token_bytes` is for markers, and for retired tokens, which are those of
// removed records. Both started from 0 when the store was upgraded to format 2, so that the upgrade
// removes nothing. The functions here change the counters, and the caller saves the collection.
#pragma once

#include <cstdint>
#include <string_view>

#include "storage/collection/collection.h"
#include "storage/collection/step_size.h"

namespace exampled::storage {

// What a record with a token of this size, which may be 0, adds to `live_token_bytes`.
uint64_t LiveTokenBytes(size_t token_size);

// Lowers a counter, but not below 0, since it may never have counted what is being removed.
void Discount(uint64_t& counter, uint64_t amount);

// For a marker whose token is in the index already.
Status AddMarker(Database& db, Collection& collection, uint64_t resume_at, std::string_view token);

// Remembers the token of a record that is being removed.
Status RetireToken(Database& db, Collection& collection, uint64_t resume_at,
                   std::string_view token);

// Takes one step towards three goals, and returns whether there was anything to do: the markers
// among purged positions are retired, at most kRememberedTokens tokens are retired ones, and
// `other_token_bytes` is at most `quota`. Retired tokens are forgotten first, and then markers.
StatusOr<bool> TrimTokens(Database& db, Collection& collection, StepSize step,
                          uint64_t quota = UINT64_MAX);

}  // namespace exampled::storage
