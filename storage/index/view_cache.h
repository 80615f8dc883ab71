#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "storage/index/index_view.h"

namespace exampled::storage {

// The latest view of each index that has been used lately. The next view of that index then has to
// load only the segments that have changed. Any thread may use it.
class ViewCache {
 public:
  explicit ViewCache(IndexMemory& memory) : memory_(memory) {}

  // Works like IndexView::Make.
  StatusOr<std::shared_ptr<const IndexView>> Get(Database& db, const Collection& collection,
                                                 const FeatureIndex& index,
                                                 IndexView::Extent extent);

  // Call this when a transaction is rolled back, since a view may show its changes.
  void Clear();

 private:
  struct Cached {
    uint64_t serial = 0;
    std::shared_ptr<const IndexView> view;
  };

  IndexMemory& memory_;
  // It is held while a view is made, so that shards which open together share one.
  std::mutex mutex_;
  // The newest comes first.
  std::deque<Cached> cached_;
};

}  // namespace exampled::storage
