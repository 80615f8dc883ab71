// Resume points, and the minted tokens that encode them. A minted token is one that the store
// makes, as opposed to a producer's own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/read/read_spec.h"
#include "storage/read/shard_assignment.h"

namespace exampled::storage {

// One reader's hold on one shard of a cursor.
struct Lease {
  uint64_t cursor = 0;
  uint32_t generation = 0;
  uint32_t reader = 0;

  bool operator==(const Lease&) const = default;
};

// A resume point says where a read stands, with all that is needed to continue from there.
struct ResumePoint {
  // The identity of the collection. See identity.h.
  uint64_t identity = 0;
  // Every earlier step is done. Without a cursor, a step equals its index in the order. See
  // shard_assignment.h.
  uint64_t step = 0;
  // The position of the record that the token came with, if it came with one.
  std::optional<uint64_t> record;
  Shard shard;
  // Set if the read has a cursor.
  std::optional<Lease> lease;
  // Set if the read's range is fixed. It is absent where the read takes in new records, and in a
  // cursor's tokens, because the cursor keeps its spec itself.
  std::optional<ReadSpec> fixed;
  // Set in a pin's token. Nothing of the range has been read, so the order may still be chosen.
  bool pinned = false;
  // Set in an end token, which a read gives once it has reached the end of its range.
  bool ended = false;

  bool operator==(const ResumePoint&) const = default;
};

// Encodes `point` into `token`, replacing its contents and reusing its memory.
void Mint(const ResumePoint& point, std::string& token);

// Decodes a minted token. Returns nullopt if it is garbled.
std::optional<ResumePoint> ParseMinted(std::string_view token);

}  // namespace exampled::storage
