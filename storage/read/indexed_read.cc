#include "storage/read/indexed_read.h"

#include <algorithm>

#include "base/text.h"
#include "storage/index/indexes.h"
#include "storage/index/segment.h"
#include "storage/read/ordering.h"

namespace exampled::storage {
namespace {

constexpr size_t kNamesListed = 10;

StatusOr<std::optional<FeatureIndex>> IndexOfSpec(Database& db, const Collection& collection,
                                                  const IndexedSpec& spec) {
  ASSIGN_OR_RETURN(const std::vector<FeatureIndex> indexes, ListIndexes(db, collection));
  for (const FeatureIndex& index : indexes) {
    if (FeatureChecksum(index.feature) == spec.feature) return index;
  }
  return std::nullopt;
}

Status OrderIsLost() {
  return OutOfRange(
      "the store no longer knows the order of the token's read: too many records have been removed "
      "since, or too many other weights used, or it was repaired or restored; start a new read");
}

uint64_t RecordsWith(const IndexView& view, uint32_t id) {
  const auto found = std::ranges::find(view.values(), id, &IndexView::Value::id);
  return found == view.values().end() ? 0 : found->records;
}

// Adds what the user should know about a new order.
void Explain(const IndexedSpec& spec, const IndexUse& use, const IndexedOrder& order,
             const std::map<uint32_t, uint64_t>& weights, std::vector<std::string>& notices) {
  const IndexView& view = order.view();
  if (const uint64_t missing = RecordsWith(view, IndexEntry::kMissing); missing != 0) {
    notices.push_back(fmt::format("{} without the feature {} {} left out",
                                  Plural(missing, "record"), Quote(use.feature),
                                  missing == 1 ? "is" : "are"));
  }
  const auto found = static_cast<size_t>(std::ranges::count_if(
      view.values(), [&](const IndexView::Value& value) { return weights.contains(value.id); }));
  if (found < use.weights.size()) {
    std::string names;
    for (size_t i = 0; i < use.weights.size() && i < kNamesListed; ++i)
      names += (i == 0 ? "" : ", ") + Quote(use.weights[i].first);
    notices.push_back(fmt::format("a weight names a value that no record of this range has: {}{}{}",
                                  found == 0 ? "" : "it is among ", names,
                                  use.weights.size() > kNamesListed ? " and others" : ""));
  }
  if (spec.kind == IndexedSpec::Kind::kBalance && order.size() == 0 && found != 0)
    notices.emplace_back("every value has the weight 0, so there is nothing to read");
  if (spec.kind != IndexedSpec::Kind::kWindows || order.size() != 0 ||
      order.longest_run() >= spec.length + spec.stride - 1) {
    return;
  }
  notices.push_back(fmt::format(
      "there is no window of {}: the longest run{} has {}, and a removed or replaced record ends a "
      "run",
      Plural(spec.length, "record"), use.feature.empty() ? "" : " within " + Quote(use.feature),
      Commas(order.longest_run())));
}

}  // namespace

uint64_t TakeMissed(const ReadSpec& spec, IndexFindings& findings) {
  const uint64_t removed = std::exchange(findings.removed, 0);
  if (removed == 0 || spec.window_length() == 0) return removed;
  findings.notices.push_back(fmt::format("missed the windows of {} that had expired or been erased",
                                         Plural(removed, "record")));
  return 0;
}

Status IndexedReads::Fix(std::optional<IndexUse> use, ReadSpec& spec,
                         IndexFindings& findings) const {
  IndexedSpec& indexed = *spec.indexed;
  indexed.version = collection_.version();
  indexed.size = indexed.digest = 0;
  findings.removed = 0;
  if (spec.range.size() == 0) return OkStatus();
  ASSIGN_OR_RETURN(const std::optional<FeatureIndex> index, IndexOfSpec(db_, collection_, indexed));
  ASSIGN_OR_RETURN(const auto weights,
                   index ? FindWeights(db_, *index, indexed.weighting) : std::nullopt);
  if (!use && !weights && (indexed.feature != FeatureChecksum("") || indexed.weighting != 0)) {
    return FailedPrecondition(
        "the store no longer knows the feature or the weights of the token's read; give its "
        "options again");
  }
  if (!use) use = {.feature = index ? index->feature : ""};
  const uint64_t covered = weights && index->kept ? index->covered : 0;
  if (covered < spec.range.end) {
    findings.lagging = use;
    spec.range.end = std::max(spec.range.begin, covered);
    if (spec.range.size() == 0) return OkStatus();
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<IndexedOrder> order, MakeOrder(spec));
  if (RecordsWith(order->view(), IndexEntry::kOverflow) != 0) return TooManyValues(use->feature);
  indexed.size = order->size();
  indexed.digest = order->digest();
  findings.removed = spec.range.size();
  for (const IndexView::Value& value : order->view().values())
    findings.removed -= value.records - order->view().RecordsBefore(value, spec.range.begin);
  Explain(indexed, *use, *order, *weights, findings.notices);
  return OkStatus();
}

StatusOr<bool> IndexedReads::HasWeights(const IndexedSpec& spec) const {
  ASSIGN_OR_RETURN(const std::optional<FeatureIndex> index, IndexOfSpec(db_, collection_, spec));
  ASSIGN_OR_RETURN(const auto weights,
                   index ? FindWeights(db_, *index, spec.weighting) : std::nullopt);
  return weights.has_value();
}

StatusOr<std::unique_ptr<IndexedOrder>> IndexedReads::Restore(const ReadSpec& spec) const {
  ASSIGN_OR_RETURN(std::unique_ptr<IndexedOrder> order, MakeOrder(spec));
  if (order->size() != spec.indexed->size || order->digest() != spec.indexed->digest) {
    return OrderIsLost();
  }
  return order;
}

StatusOr<std::unique_ptr<IndexedOrder>> IndexedReads::Remainder(ReadSpec spec) const {
  spec.indexed->version = collection_.version();
  return MakeOrder(spec);
}

StatusOr<std::unique_ptr<IndexedOrder>> IndexedReads::MakeOrder(const ReadSpec& spec) const {
  const IndexedSpec& indexed = *spec.indexed;
  ASSIGN_OR_RETURN(const std::optional<FeatureIndex> index, IndexOfSpec(db_, collection_, indexed));
  if (!index) return OrderIsLost();
  ASSIGN_OR_RETURN(const auto weights, FindWeights(db_, *index, indexed.weighting));
  ASSIGN_OR_RETURN(std::shared_ptr<const IndexView> view,
                   indexes_.View(db_, collection_, *index,
                                 {spec.span(), indexed.version, spec.window_length() != 0}));
  if (!weights || view == nullptr) return OrderIsLost();
  return IndexedOrder::Of(spec, std::move(view), *weights);
}

}  // namespace exampled::storage
