// An identity is a random number that ties minted tokens to one history of a collection.
//
// A store can go back in time: by a restore, by a repair, or because someone copies an older state
// folder back. New records then get positions that other records had in the lost history, and
// tokens from that history must be refused. The daemon cannot tell that a folder was copied back,
// so it assumes so at every start: the first append of each run gives the collection a new
// identity.
//
// A token carries the identity under which the last position that it covers was appended. So a
// token from a lost history has an identity that the store does not know, or covers more positions
// than its identity has, while a token from before the loss is the same in both histories.
#pragma once

#include <cstdint>

#include "storage/collection/collection.h"

namespace exampled::storage {

// Gives the collection a new identity unless it has one from this run. Call it before adding
// records. `run` is a random number that stays the same until the store is closed. The caller saves
// the collection.
Status RenewIdentity(Database& db, Collection& collection, uint64_t run);

// One of a collection's identities, with the positions that it is valid for.
struct Identity {
  uint64_t value = 0;
  // Tokens with this identity may cover the positions before this one.
  uint64_t horizon = 0;
};

// Returns the identity for a token that covers the positions before `reach`.
StatusOr<Identity> IdentityFor(Database& db, const Collection& collection, uint64_t reach);

// Returns the horizon of a token's identity, or the reason why this collection refuses it.
StatusOr<uint64_t> HorizonOf(Database& db, const Collection& collection, uint64_t identity);

// Returns the error for a token from a lost history.
Status PastRestore(const Collection& collection);

}  // namespace exampled::storage
