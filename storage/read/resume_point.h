// A place in a read, and the minted token that names it.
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

struct ResumePoint {
  // Of the collection.
  uint64_t identity = 0;
  // Every earlier step is done. Without a cursor, a step is the same as an index of the order.
  uint64_t step = 0;
  // The position of the record that the token came with, if it came with one.
  std::optional<uint64_t> record;
  Shard shard;
  // Set if the read has a cursor.
  std::optional<Lease> lease;
  // Set if the read's range is fixed. It is absent where the read takes in new records, and in a
  // cursor's tokens, because the cursor keeps its spec itself.
  std::optional<ReadSpec> fixed;
  // Nothing of the range has been read, so the order may still be chosen.
  bool pinned = false;
  // An end token.
  bool ended = false;

  bool operator==(const ResumePoint&) const = default;
};

// Replaces `token`, whose memory it reuses.
void Mint(const ResumePoint& point, std::string& token);

// Absent if the token is garbled.
std::optional<ResumePoint> ParseMinted(std::string_view token);

}  // namespace exampled::storage
