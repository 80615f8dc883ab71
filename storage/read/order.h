#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "storage/read/read_spec.h"

namespace exampled::storage {

// The sequence in which a read visits positions. The entries of that sequence are numbered by
// index.
//
// An order is a pure function of its ReadSpec, which is why a token needs to hold only the spec and
// one number. Stored tokens depend on the result, so an existing order never changes. Shards,
// tokens, cursors and counts all work on indexes.
class Order {
 public:
  virtual ~Order() = default;

  // This is not const, so that an order may cache what it has computed.
  virtual uint64_t PositionAt(uint64_t index) = 0;
  // Replaces each of these indexes with its position.
  virtual void ToPositions(std::span<uint64_t> indexes) {
    for (uint64_t& index : indexes) index = PositionAt(index);
  }
  // Gives all the positions of an entry that is a window. `positions` has the window's length.
  virtual void WindowAt(uint64_t index, std::span<uint64_t> positions) {
    positions[0] = PositionAt(index);
  }

  // Given that the record at `index` is removed, as are all after it up to position `gap_end`,
  // returns the next index that is worth trying.
  virtual uint64_t SkipGap(uint64_t index, uint64_t /*gap_end*/) const { return index + 1; }

  // Returns whether neighbouring indexes have neighbouring positions, so that reading ahead pays.
  virtual bool sequential() const { return false; }
};

// An order that visits each position of its range once in every epoch: by arrival, or shuffled.
class Traversal : public Order {
 public:
  // The spec must not be an indexed one. See indexed_order.h for those.
  static std::unique_ptr<Traversal> Of(const ReadSpec& spec);

  // Returns the index at which one epoch, counted from 0, visits a position of the range.
  virtual uint64_t IndexOf(uint64_t epoch, uint64_t position) = 0;
};

}  // namespace exampled::storage
