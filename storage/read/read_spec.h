#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/collection/range.h"

namespace exampled::storage {

// The definition of an order that draws on a feature index. See indexed_order.h.
struct IndexedSpec {
  enum class Kind : uint8_t { kBalance = 1, kWindows = 2, kRehearsal = 3 };
  // Shares are in millionths.
  static constexpr uint32_t kWholeShare = 1'000'000;
  static constexpr uint32_t kMaxShare = 990'000;

  // Returns whether both were asked for in the same way.
  bool HasSameOptions(const IndexedSpec& other) const;
  bool operator==(const IndexedSpec&) const = default;

  // These are the options. `feature` is a checksum of the feature's name, `weighting` is as in
  // IndexUse, `length` and `stride` are those of windows, and `share` is that of rehearsed records.
  Kind kind = Kind::kBalance;
  uint32_t feature = 0;
  uint32_t weighting = 0;
  uint32_t length = 0;
  uint32_t stride = 0;
  uint32_t share = 0;

  // These are fixed together with the range. The order draws on the records from `oldest` to the
  // range's end, as they were at this version of the collection. `size` is the number of entries in
  // an epoch, and `digest` is that of the index's view, by which a different one is refused.
  uint64_t oldest = 0;
  uint64_t version = 0;
  uint64_t size = 0;
  uint32_t digest = 0;
};

// The definition of a read: which positions it covers, in what order, and how many times. Scans,
// tokens and cursors all hold this one value, and an Order turns it into a sequence of positions.
struct ReadSpec {
  static constexpr uint32_t kEndless = 0;
  // The end of the indexes when epochs are endless. No read gets there, and adding to it does not
  // overflow.
  static constexpr uint64_t kInfinity = uint64_t{1} << 62;

  Range range;
  // Set if the read is shuffled.
  std::optional<uint64_t> seed;
  uint32_t epochs = 1;
  std::optional<IndexedSpec> indexed;

  // Returns whether the read makes one pass in order of arrival. Only such a read can take in new
  // records, because only its order stays the same when its range grows.
  bool in_arrival_order() const { return !seed && epochs == 1 && !indexed; }
  bool endless() const { return epochs == kEndless; }
  uint64_t epoch_size() const { return indexed ? indexed->size : range.size(); }
  // Returns the positions that the read may visit.
  Range span() const { return {indexed ? indexed->oldest : range.begin, range.end}; }
  // Returns the number of records in each entry if those are windows, and otherwise 0.
  uint32_t window_length() const { return indexed ? indexed->length : 0; }
  // Returns the numbers of the order's entries. In order of arrival they equal the positions, so
  // that the range can grow. Otherwise they count from 0 through one epoch after another.
  Range indexes() const;
  bool operator==(const ReadSpec&) const = default;

  // The encoding is a byte of flags, which says what fields there are, and then those fields as
  // varints: the range's first position and size, the number of epochs, any seed, and any
  // IndexedSpec. A token shares the byte with its own flags. Stored tokens and cursors depend on
  // this, so it may only be extended: a new kind of read takes a new IndexedSpec::Kind.
  static constexpr uint8_t kShuffledFlag = 16;
  static constexpr uint8_t kIndexedFlag = 128;
  static constexpr size_t kMaxFieldBytes = 72;

  uint8_t flags() const { return (seed ? kShuffledFlag : 0) | (indexed ? kIndexedFlag : 0); }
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
