#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "storage/index/index_use.h"
#include "storage/index/priority_tables.h"
#include "storage/index/view_cache.h"

namespace exampled::storage {

// What a store keeps in memory for choosing among records. Its writer and its readers share it.
struct Indexes {
  Indexes(FeatureValues feature_values, uint64_t max_bytes)
      : values(feature_values), memory(max_bytes) {}

  // Works like ViewCache::Get, but frees priorities if memory is short.
  StatusOr<std::shared_ptr<const IndexView>> View(Database& db, const Collection& collection,
                                                  const FeatureIndex& index,
                                                  IndexView::Extent extent) {
    auto view = views.Get(db, collection, index, extent);
    if (!absl::IsResourceExhausted(view.status())) return view;
    priorities.FreeSaved();
    return views.Get(db, collection, index, extent);
  }

  const FeatureValues values;
  IndexMemory memory;
  ViewCache views{memory};
  PriorityTables priorities{memory};
  // The positions that retention has chosen and has yet to remove, by the id and the family of
  // their collection. Only the writer uses this. See eviction.h.
  std::map<std::pair<int64_t, uint32_t>, std::vector<uint64_t>> evictions;
};

}  // namespace exampled::storage
