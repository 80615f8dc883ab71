#include "daemon/handlers/filtered_scan.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "daemon/handlers/index_updates.h"
#include "daemon/session/call.h"
#include "storage/index/value_filter.h"

namespace exampled::daemon {

Status FilteredScan::Prepare(wire::Selection& selection) {
  if (selection.where().empty()) return OkStatus();
  ASSIGN_OR_RETURN(const Filter filter, Filter::Parse(selection.where()));
  selection.set_where(filter.text());
  return OkStatus();
}

Task FilteredScan::Plan(Call& call, const std::string& collection, wire::Selection& selection) {
  co_return co_await Plan(call, collection,
                          [&](storage::Reader& reader) -> StatusOr<storage::Scan> {
                            RETURN_IF_ERROR(Prepare(selection));
                            return reader.Plan(collection, selection, call.peer().uid);
                          });
}

Task FilteredScan::Plan(Call& call, const std::string& collection,
                        absl::FunctionRef<StatusOr<storage::Scan>(storage::Reader&)> plan) {
  const auto start = [&](storage::Reader& reader) { return Start(plan(reader)); };
  CO_RETURN_IF_ERROR(co_await call.Read(start));
  if (scan_.findings.lagging) {
    CO_RETURN_IF_ERROR(co_await UpdateIndex(call, collection, *scan_.findings.lagging));
    // If the index lags again, that is by records which came after the request, and are left out.
    CO_RETURN_IF_ERROR(co_await call.Read(start));
  }
  scan_.max_window_bytes = call.limits().window_bytes;
  co_return OkStatus();
}

Status FilteredScan::Start(StatusOr<storage::Scan> scan) {
  ASSIGN_OR_RETURN(scan_, std::move(scan));
  first_index_ = scan_.assignment.IndexAt(scan_.point.step);
  if (scan_.where.empty()) return OkStatus();
  ASSIGN_OR_RETURN(Filter filter, Filter::Parse(scan_.where));
  filter_ = std::make_shared<Filter>(std::move(filter));
  scan_.value_filter = std::make_shared<storage::ValueFilter>(
      filter_->keys(), std::bind_front(&Filter::MayMatchLike, filter_));
  return OkStatus();
}

std::optional<std::string> FilteredScan::only_feature() const {
  if (filter_ == nullptr || !filter_->tests_one_feature()) return std::nullopt;
  return filter_->keys().front();
}

bool FilteredScan::covers_range() const {
  const storage::ReadSpec& spec = scan_.spec;
  return !spec.indexed && spec.epochs == 1 && !scan_.follow && scan_.point.shard.count == 1 &&
         scan_.assignment.removed().empty() && first_index_ <= spec.indexes().begin;
}

bool FilteredScan::Matches(const storage::Record& record) {
  const auto passes = [&](const storage::Record& each) {
    return filter_->Matches(each.example, each.position);
  };
  const bool matches =
      !filter_ ||
      (scan_.window.empty() ? passes(record) : std::ranges::all_of(scan_.window, passes));
  if (matches) last_match_step_ = scan_.point.step;
  return matches;
}

Status FilteredScan::Advance(storage::Reader& reader, storage::RecordVisitor visit) {
  if (!filter_) return reader.Advance(scan_, visit);
  return reader.Advance(
      scan_, [&](const storage::Record& record) { return !Matches(record) || visit(record); });
}

Task FilteredScan::VisitAll(Call& call, storage::RecordVisitor visit) {
  do {
    CO_RETURN_IF_ERROR(
        co_await call.Read([&](storage::Reader& reader) { return Advance(reader, visit); }));
    Report(call);
  } while (!scan_.caught_up);
  co_return OkStatus();
}

void FilteredScan::Report(Call& call) {
  call.SendNotices(TakeWarnings());
  if (!call.request().progress() || scan_.caught_up) return;
  const uint64_t end = std::max(first_index_, scan_.spec.indexes().end);
  // An erasure advances by shrinking its range, and not by steps.
  const uint64_t reached = std::max(scan_.assignment.IndexAt(scan_.point.step),
                                    scan_.spec.in_arrival_order() ? scan_.spec.range.begin : 0);
  const uint64_t index = std::clamp(reached, first_index_, end);
  call.SendProgress(index - first_index_, end - first_index_);
}

std::vector<std::string> FilteredScan::TakeWarnings() {
  std::vector<std::string> warnings = std::exchange(scan_.findings.notices, {});
  if (!filter_) return warnings;
  // A read with endless epochs never catches up, but it has seen every record after one epoch.
  const bool seen_all =
      scan_.caught_up ||
      (!scan_.spec.in_arrival_order() &&
       scan_.assignment.IndexAt(scan_.point.step) - first_index_ >= scan_.spec.epoch_size());
  std::ranges::move(filter_->TakeWarnings(seen_all), std::back_inserter(warnings));
  // Twice an epoch's size holds a whole epoch, wherever the last match was in its own.
  const bool empty_epoch = last_match_step_
                               ? scan_.point.step >= *last_match_step_ + 2 * scan_.spec.epoch_size()
                               : seen_all;
  if (empty_epoch && scan_.spec.endless() && !std::exchange(warned_of_empty_epoch_, true)) {
    warnings.emplace_back("the filter has matched nothing in a whole epoch");
  }
  return warnings;
}

}  // namespace exampled::daemon
