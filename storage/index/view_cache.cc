#include "storage/index/view_cache.h"

#include <malloc.h>

#include <algorithm>

namespace exampled::storage {
namespace {

// The newest view is kept whatever its size, and others until all together take this much.
constexpr size_t kMaxCachedViewBytes = 24 << 20;
constexpr size_t kMaxCachedViews = 16;
constexpr uint64_t kLargeViewPositions = 1 << 20;

// glibc keeps the memory of a dropped view for the thread that made it. Another thread that makes
// the next view would add its own on top.
void ReturnFreedMemory() {
#if HAVE_MALLOC_TRIM
  ::malloc_trim(0);
#endif
}

}  // namespace

StatusOr<std::shared_ptr<const IndexView>> ViewCache::Get(Database& db,
                                                          const Collection& collection,
                                                          const FeatureIndex& index,
                                                          IndexView::Extent extent) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const IndexView> earlier;
  std::erase_if(cached_, [&](const Cached& each) {
    const IndexView::Extent& its = each.view->extent();
    // The write thread may have made a view of what this transaction cannot see yet.
    if (each.serial != index.serial || its.with_runs != extent.with_runs || earlier != nullptr ||
        its.version > collection.version() || its.positions.end > index.covered) {
      return false;
    }
    earlier = each.view;
    return true;
  });
  if (earlier == nullptr && extent.positions.size() > kLargeViewPositions) ReturnFreedMemory();
  StatusOr<std::shared_ptr<const IndexView>> view = earlier;
  if (earlier == nullptr || earlier->extent() != extent)
    view = IndexView::Make(db, collection, index, extent, earlier.get(), memory_);
  if (absl::IsResourceExhausted(view.status()) && (earlier != nullptr || !cached_.empty())) {
    earlier.reset();
    cached_.clear();
    view = IndexView::Make(db, collection, index, extent, nullptr, memory_);
  }
  if (!view.ok() || *view == nullptr) return view;

  cached_.push_front({index.serial, *view});
  size_t kept = 1;
  for (size_t bytes = (*view)->bytes(); kept < std::min(cached_.size(), kMaxCachedViews); ++kept) {
    if ((bytes += cached_[kept].view->bytes()) > kMaxCachedViewBytes) break;
  }
  cached_.resize(kept);
  return view;
}

void ViewCache::Clear() {
  const std::lock_guard lock(mutex_);
  cached_.clear();
}

}  // namespace exampled::storage
