#pragma once

#include <cstdint>
#include <memory>

#include "storage/read/read_spec.h"

namespace exampled::storage {

// The sequence in which a read visits positions. The entries of that sequence are numbered by
// index.
//
// An order is a pure function of its ReadSpec, which is why a token needs to hold only the spec and
// one number. Stored tokens depend on the result, so an existing order never changes. Shards,
// tokens, cursors and counts all work on indexes. To add an order, add its parameters to ReadSpec
// and a subclass to order.cc.
class Order {
 public:
  // The end of the indexes when epochs are endless. No read gets there, and adding to it does not
  // overflow.
  static constexpr uint64_t kInfinity = uint64_t{1} << 62;

  static std::unique_ptr<Order> Of(const ReadSpec& spec);

  virtual ~Order() = default;

  virtual Range indexes() const = 0;

  // This is not const, so that an order may cache what it has computed.
  virtual uint64_t PositionAt(uint64_t index) = 0;
  // Returns the index at which one epoch, counted from 0, visits a position of the range.
  virtual uint64_t IndexOf(uint64_t epoch, uint64_t position) = 0;

  // Given that the record at `index` is removed, as are all after it up to position `gap_end`,
  // returns the next index that is worth trying.
  virtual uint64_t SkipGap(uint64_t index, uint64_t gap_end) const = 0;

  // Returns whether neighbouring indexes have neighbouring positions, so that reading ahead pays.
  virtual bool sequential() const = 0;
};

}  // namespace exampled::storage
