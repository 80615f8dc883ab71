#include "storage/read/indexed_order.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "storage/index/index_use.h"
#include "storage/index/index_view.h"
#include "storage/index/segment.h"
#include "storage/read/interleaving.h"
#include "storage/read/permutation.h"

namespace exampled::storage {
namespace {

uint64_t KeyOf(const ReadSpec& spec) {
  uint64_t key = spec.seed.value_or(0);
  for (const uint64_t part : {spec.range.begin, spec.range.end}) key = NextRandom(key) ^ part;
  return NextRandom(key);
}

// Any number of sources, each of which goes through its items in one shuffle after another.
class Shuffles {
 public:
  Shuffles(uint64_t key, size_t sources)
      : key_(key), cached_(std::clamp<size_t>(sources, 1, 256)) {}

  // Returns which of its `items` a source gives at one of its turns.
  uint64_t ItemAt(Interleaving::Turn turn, uint64_t items) {
    uint64_t key = key_;
    for (const uint64_t part : {uint64_t{turn.source}, turn.number / items})
      key = NextRandom(key) ^ part;
    Cached& cached = cached_[turn.source % cached_.size()];
    if (!cached.permutation || cached.key != key) {
      cached.key = key;
      cached.permutation.emplace(items, NextRandom(key));
    }
    return (*cached.permutation)(turn.number % items);
  }

 private:
  struct Cached {
    uint64_t key = 0;
    std::optional<Permutation> permutation;
  };

  uint64_t key_;
  std::vector<Cached> cached_;
};

// The order that takes each value in turn. The values' shuffles go on from epoch to epoch.
class BalancedOrder : public IndexedOrder {
 public:
  BalancedOrder(const ReadSpec& spec, std::shared_ptr<const IndexView> view,
                const std::map<uint32_t, uint64_t>& weights)
      : IndexedOrder(std::move(view)), shuffles_(KeyOf(spec), view_->values().size()) {
    std::vector<uint64_t> shares;
    for (const IndexView::Value& value : view_->values()) {
      const auto given = weights.find(value.id);
      const uint64_t weight = given == weights.end() ? IndexUse::kUnitWeight : given->second;
      if (value.id == IndexEntry::kMissing || weight == 0) continue;
      sources_.push_back(&value);
      shares.push_back(weight);
      size_ += value.records;
    }
    values_ = sources_.size();
    if (size_ != 0) turns_.emplace(shares, KeyOf(spec));
  }

  uint64_t PositionAt(uint64_t index) override {
    ToPositions({&index, 1});
    return index;
  }

  // The view is searched in a short loop of its own, so that its waits for memory overlap.
  void ToPositions(std::span<uint64_t> indexes) override {
    drawn_.clear();
    for (const uint64_t index : indexes) {
      const Interleaving::Turn turn = turns_->At(index);
      const IndexView::Value* const value = sources_[turn.source];
      drawn_.emplace_back(value, shuffles_.ItemAt(turn, value->records));
    }
    for (size_t i = 0; i < indexes.size(); ++i)
      indexes[i] = view_->PositionOf(*drawn_[i].first, drawn_[i].second);
  }

 private:
  std::vector<const IndexView::Value*> sources_;
  // For each index of the last call, a value and the number of one of its records.
  std::vector<std::pair<const IndexView::Value*, uint64_t>> drawn_;
  std::optional<Interleaving> turns_;
  Shuffles shuffles_;
};

// The order that gives each record of the range once in an epoch, among draws from earlier ones.
// Its view has a single value.
class RehearsedOrder : public IndexedOrder {
 public:
  RehearsedOrder(const ReadSpec& spec, std::shared_ptr<const IndexView> view)
      : IndexedOrder(std::move(view)), shuffles_(KeyOf(spec), 2) {
    if (view_->values().empty()) return;
    old_ = view_->RecordsBefore(all(), spec.range.begin);
    const uint64_t fresh = all().records - old_;
    const uint64_t rest = IndexedSpec::kWholeShare - spec.indexed->share;
    const uint64_t draws = old_ == 0 ? 0 : (fresh * spec.indexed->share + rest / 2) / rest;
    size_ = fresh + draws;
    if (size_ == 0) return;
    turns_.emplace(draws == 0 ? std::vector{fresh} : std::vector{fresh, draws}, KeyOf(spec));
  }

  uint64_t PositionAt(uint64_t index) override {
    const Interleaving::Turn turn = turns_->At(index);
    return view_->PositionOf(all(), turn.source == 0
                                        ? old_ + shuffles_.ItemAt(turn, all().records - old_)
                                        : shuffles_.ItemAt(turn, old_));
  }

 private:
  const IndexView::Value& all() const { return view_->values().front(); }

  uint64_t old_ = 0;
  std::optional<Interleaving> turns_;
  Shuffles shuffles_;
};

// The order of the windows whose last record is in the range. Windows start at the ranks that are
// multiples of the stride, so that removing a record takes away only the windows that have it.
class WindowOrder : public IndexedOrder {
 public:
  WindowOrder(const ReadSpec& spec, std::shared_ptr<const IndexView> view)
      : IndexedOrder(std::move(view)), stride_(spec.indexed->stride) {
    if (spec.seed) shuffles_.emplace(KeyOf(spec), 1);
    const uint64_t length = spec.indexed->length;
    for (const IndexView::Run& run : view_->runs()) {
      const IndexView::Value& value = view_->values()[run.value];
      if (value.id == IndexEntry::kMissing) continue;
      longest_run_ = std::max(longest_run_, run.records);
      if (run.records < length) continue;
      const uint64_t old = view_->RecordsBefore(value, spec.range.begin);
      uint64_t start = std::max(run.first_record + length, old + 1) - length;
      const uint64_t rank = run.first_rank % (uint64_t{1} << kRankBits) + start - run.first_record;
      start += (stride_ - rank % stride_) % stride_;
      const uint64_t end = run.first_record + run.records;
      if (start + length > end) continue;
      series_.push_back({size_, start, &value});
      size_ += (end - length - start) / stride_ + 1;
    }
  }

  uint64_t PositionAt(uint64_t index) override {
    uint64_t first = 0;
    WindowAt(index, {&first, 1});
    return first;
  }

  void WindowAt(uint64_t index, std::span<uint64_t> positions) override {
    const uint64_t window = shuffles_ ? shuffles_->ItemAt({0, index}, size_) : index % size_;
    const Series& series = std::ranges::upper_bound(series_, window, {}, &Series::first_window)[-1];
    view_->PositionsOf(*series.value,
                       series.first_record + (window - series.first_window) * stride_, positions);
  }

 private:
  // The windows of one run.
  struct Series {
    uint64_t first_window = 0;
    uint64_t first_record = 0;
    const IndexView::Value* value = nullptr;
  };

  uint64_t stride_;
  std::vector<Series> series_;
  std::optional<Shuffles> shuffles_;
};

}  // namespace

uint32_t IndexedOrder::digest() const { return view_->digest() + weights_digest_; }

std::unique_ptr<IndexedOrder> IndexedOrder::Of(const ReadSpec& spec,
                                               std::shared_ptr<const IndexView> view,
                                               const std::map<uint32_t, uint64_t>& weights) {
  if (spec.indexed->kind == IndexedSpec::Kind::kWindows)
    return std::make_unique<WindowOrder>(spec, std::move(view));
  if (spec.indexed->kind == IndexedSpec::Kind::kRehearsal)
    return std::make_unique<RehearsedOrder>(spec, std::move(view));
  std::unique_ptr<IndexedOrder> order =
      std::make_unique<BalancedOrder>(spec, std::move(view), weights);
  for (const IndexView::Value& value : order->view().values()) {
    if (const auto weight = weights.find(value.id); weight != weights.end())
      order->weights_digest_ += Mix64(Mix64(value.id) ^ weight->second);
  }
  return order;
}

}  // namespace exampled::storage
