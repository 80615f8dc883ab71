// The orders that draw on a feature index: balance, windows and rehearsal.
//
// Each is a pure function of its ReadSpec and of one view of an index, which the spec names. So
// records that were removed before the read was opened take no turns, and those that are removed
// later are missed, as in any other order.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "storage/read/order.h"

namespace exampled::storage {

class IndexView;

// An order that is made from a view. Its spec's `size` and `digest` are not used, but follow from
// it.
class IndexedOrder : public Order {
 public:
  // `weights` are as FindWeights returns them.
  static std::unique_ptr<IndexedOrder> Of(const ReadSpec& spec,
                                          std::shared_ptr<const IndexView> view,
                                          const std::map<uint32_t, uint64_t>& weights);

  // Returns the number of entries in an epoch. If that is 0, it has no positions.
  uint64_t size() const { return size_; }
  // Returns the number of values that a balanced order takes in turn.
  size_t values() const { return values_; }
  // Returns the most consecutive records that an order of windows has found.
  uint64_t longest_run() const { return longest_run_; }
  // Returns a checksum of the view and the weights, by which a token knows its order again.
  uint32_t digest() const;
  const IndexView& view() const { return *view_; }

 protected:
  explicit IndexedOrder(std::shared_ptr<const IndexView> view) : view_(std::move(view)) {}

  std::shared_ptr<const IndexView> view_;
  uint64_t size_ = 0;
  size_t values_ = 0;
  uint64_t longest_run_ = 0;
  uint64_t weights_digest_ = 0;
};

}  // namespace exampled::storage
