#include "daemon/handlers/filtered_scan.h"

#include <algorithm>

#include "daemon/session/call.h"

namespace exampled::daemon {

Status FilteredScan::Prepare(wire::Selection& selection) {
  if (selection.where().empty()) return OkStatus();
  ASSIGN_OR_RETURN(const Filter filter, Filter::Parse(selection.where()));
  selection.set_where(filter.text());
  return OkStatus();
}

Task FilteredScan::Plan(Call& call, const std::string& collection, wire::Selection& selection) {
  co_return co_await call.Read([&](storage::Reader& reader) {
    RETURN_IF_ERROR(Prepare(selection));
    return Start(reader.Plan(collection, selection, call.peer().uid));
  });
}

Status FilteredScan::Start(StatusOr<storage::Scan> scan) {
  ASSIGN_OR_RETURN(scan_, std::move(scan));
  first_index_ = scan_.assignment.IndexAt(scan_.point.step);
  if (scan_.where.empty()) return OkStatus();
  ASSIGN_OR_RETURN(filter_, Filter::Parse(scan_.where));
  return OkStatus();
}

bool FilteredScan::Matches(const storage::Record& record) {
  const bool matches = !filter_ || filter_->Matches(record.example, record.position);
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
  const uint64_t end = std::max(first_index_, storage::Order::Of(scan_.spec)->indexes().end);
  // An erasure advances by shrinking its range, and not by steps.
  const uint64_t reached = std::max(scan_.assignment.IndexAt(scan_.point.step),
                                    scan_.spec.in_arrival_order() ? scan_.spec.range.begin : 0);
  const uint64_t index = std::clamp(reached, first_index_, end);
  call.SendProgress(index - first_index_, end - first_index_);
}

std::vector<std::string> FilteredScan::TakeWarnings() {
  if (!filter_) return {};
  // A read with endless epochs never catches up, but it has seen every record after one epoch.
  const bool seen_all =
      scan_.caught_up ||
      (!scan_.spec.in_arrival_order() &&
       scan_.assignment.IndexAt(scan_.point.step) - first_index_ >= scan_.spec.range.size());
  std::vector<std::string> warnings = filter_->TakeWarnings(seen_all);
  // Twice the range's size holds a whole epoch, wherever the last match was in its own.
  const bool empty_epoch = last_match_step_
                               ? scan_.point.step >= *last_match_step_ + 2 * scan_.spec.range.size()
                               : seen_all;
  if (empty_epoch && scan_.spec.endless() && !std::exchange(warned_of_empty_epoch_, true)) {
    warnings.emplace_back("the filter has matched nothing in a whole epoch");
  }
  return warnings;
}

}  // namespace exampled::daemon
