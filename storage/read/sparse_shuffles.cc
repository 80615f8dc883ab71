#include "storage/read/sparse_shuffles.h"

#include <algorithm>
#include <cmath>

namespace exampled::storage {
namespace {

// Together these take a megabyte.
constexpr size_t kWindows = 8;
constexpr size_t kWindowIndexes = 16'384;
// Finding a record's index costs as much as reading this many bytes.
constexpr int64_t kInversionCost = 32;

// Returns the most records with which a range of this size counts as sparse. Each window goes
// through all of them, at about a sixth of the cost of looking up a position, and in one
// transaction.
uint64_t MostSparseRecords(uint64_t size) {
  const double break_even = std::sqrt(6.0 * kWindowIndexes * static_cast<double>(size));
  return std::min({size / 4, static_cast<uint64_t>(break_even), uint64_t{1} << 20});
}

}  // namespace

StatusOr<SparseShuffles::Window> SparseShuffles::MakeWindow(Database& db,
                                                            const Collection& collection,
                                                            const ReadSpec& spec, uint64_t index,
                                                            int64_t& budget) {
  const uint64_t epoch = index / spec.range.size();
  Window window{
      collection.salt, collection.family(), spec, {index, (epoch + 1) * spec.range.size()}};
  std::vector<uint64_t>& live = window.live;
  const auto keep_lowest = [&] {
    if (live.size() <= kWindowIndexes) return;
    std::ranges::nth_element(live, live.begin() + kWindowIndexes);
    window.indexes.end = live[kWindowIndexes];
    live.resize(kWindowIndexes);
  };
  const std::unique_ptr<Traversal> order = Traversal::Of(spec);
  const uint64_t most = MostSparseRecords(spec.range.size());
  // The counters may already show that the range has too many records.
  uint64_t records = collection.version() + most < spec.range.size() ? most + 1 : 0;
  RETURN_IF_ERROR(Gaps(db, collection).VisitLive(spec.range, [&](Range run) {
    if ((records += run.size()) > most) return false;
    for (uint64_t position = run.begin; position < run.end; ++position) {
      const uint64_t found = order->IndexOf(epoch, position);
      if (window.indexes.Contains(found)) live.push_back(found);
      if (live.size() == 2 * kWindowIndexes) keep_lowest();
      budget -= kInversionCost;
    }
    return true;
  }));
  if (records > most) {
    window.indexes = {0, ReadSpec::kInfinity};
    window.dense_until = collection.version() + most / 2 + 1;
    live.clear();
  }
  keep_lowest();
  std::ranges::sort(live);
  live.shrink_to_fit();
  return window;
}

StatusOr<uint64_t> SparseShuffles::NextLive(Database& db, const Collection& collection,
                                            const ReadSpec& spec, uint64_t index, LastWindow& last,
                                            int64_t& budget) {
  auto window = std::ranges::find_if(windows_, [&](const Window& each) {
    return each.indexes.Contains(index) && each.spec == spec && each.salt == collection.salt &&
           each.family == collection.family() &&
           (each.dense_until == 0 || collection.version() < each.dense_until);
  });
  if (window == windows_.end()) {
    if (index < last.end && last.cost_in_lookups != 0) {
      --last.cost_in_lookups;
      return index;
    }
    const int64_t budget_before = budget;
    ASSIGN_OR_RETURN(Window made, MakeWindow(db, collection, spec, index, budget));
    last = {made.indexes.end, static_cast<uint64_t>(budget_before - budget) / kInversionCost};
    if (windows_.size() == kWindows) windows_.pop_back();
    windows_.push_front(std::move(made));
    window = windows_.begin();
  }
  if (window->dense_until != 0) return index;
  const auto next = std::ranges::lower_bound(window->live, index);
  return next == window->live.end() ? window->indexes.end : *next;
}

}  // namespace exampled::storage
