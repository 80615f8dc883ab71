// A shuffle's order never changes, so it goes on visiting the positions of removed records. Where
// few records are left, it is quicker to work backwards: to find each one's index, and sort those.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "storage/collection/collection.h"
#include "storage/read/order.h"

namespace exampled::storage {

// What one scan remembers of the last window that was made for it. If the windows of other scans
// have pushed that out, the scan looks up positions one by one until that has cost as much as
// making it again. So it never does much worse than without windows.
struct LastWindow {
  uint64_t end = 0;
  uint64_t cost_in_lookups = 0;
};

// One reader's cache of where the remaining records come in its latest sparse shuffles. A range
// never gains records, so what it holds stays true, except that more of them may have gone.
class SparseShuffles {
 public:
  // Returns the first index from `index` on that may have a record, or `index` itself if too many
  // records are left for this to pay. `budget` is lowered by the work done.
  StatusOr<uint64_t> NextLive(Database& db, const Collection& collection, const ReadSpec& spec,
                              uint64_t index, LastWindow& last, int64_t& budget);

 private:
  // A stretch of one epoch of one shuffle.
  struct Window {
    uint32_t salt = 0;
    uint32_t family = 0;
    ReadSpec spec;
    Range indexes;
    // Those of `indexes` that had records, sorted.
    std::vector<uint64_t> live;
    // Unless this is 0, the range had too many records, and it is not looked at again until the
    // collection has lost this many in all.
    uint64_t dense_until = 0;
  };

  static StatusOr<Window> MakeWindow(Database& db, const Collection& collection,
                                     const ReadSpec& spec, uint64_t index, int64_t& budget);

  // The newest comes first.
  std::deque<Window> windows_;
};

}  // namespace exampled::storage
