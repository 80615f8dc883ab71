#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/collection/range.h"

namespace exampled::storage {

// The definition of a read: which positions it covers, in what order, and how many times. Scans,
// tokens and cursors all hold this one value, and Order::Of turns it into a sequence of positions.
struct ReadSpec {
  static constexpr uint32_t kEndless = 0;

  Range range;
  // Set if the read is shuffled.
  std::optional<uint64_t> seed;
  uint32_t epochs = 1;

  // Returns whether the read makes one pass in order of arrival. Only such a read can take in new
  // records, because only its order stays the same when its range grows.
  bool in_arrival_order() const { return !seed && epochs == 1; }
  bool endless() const { return epochs == kEndless; }
  bool operator==(const ReadSpec&) const = default;

  // The encoding is a byte of flags, which says what fields there are, and then those fields as
  // varints: the range's first position and size, the number of epochs, and any seed. A token
  // shares the byte with its own flags. Stored tokens and cursors depend on this, so it may only be
  // extended: a new kind of read takes the unused flag 128, and adds its fields at the end.
  static constexpr uint8_t kShuffledFlag = 16;
  static constexpr size_t kMaxFieldBytes = 35;

  uint8_t flags() const { return seed ? kShuffledFlag : 0; }
  // Writes at most kMaxFieldBytes, and returns the end of what it wrote.
  char* PutFields(char* to) const;
  // Parses the fields and removes them from the front of `from`. Returns nullopt if they are cut
  // short or out of range.
  static std::optional<ReadSpec> TakeFields(uint8_t flags, std::string_view& from);

  // These convert to and from the whole encoding, which is the flags and then the fields.
  std::string Encode() const;
  static std::optional<ReadSpec> Decode(std::string_view encoded);
};

}  // namespace exampled::storage
