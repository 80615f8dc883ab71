#include "base/text.h"
#include "daemon/handlers/filtered_scan.h"
#include "daemon/handlers/index_updates.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"
#include "storage/read/deliveries.h"

namespace exampled::daemon {
namespace {

// Counts what is left of a scan, stopping early once it has reached `enough`.
Task CountRemaining(Call& call, FilteredScan& source, uint64_t enough, uint64_t& count) {
  storage::Scan& scan = source.scan();
  while (!scan.caught_up && count < enough) {
    CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) -> Status {
      if (!scan.where.empty()) {
        return source.Advance(reader,
                              [&](const storage::Record& /*record*/) { return ++count < enough; });
      }
      ASSIGN_OR_RETURN(const uint64_t passed, reader.SkipRecords(scan));
      count += passed;
      return OkStatus();
    }));
    source.Report(call);
  }
  co_return OkStatus();
}

// Returns a scan that makes one pass over the range of another, from the position `begin` on.
storage::Scan OnePass(const storage::Scan& scan, uint64_t begin) {
  return {.collection = scan.collection,
          .family = scan.family,
          .point = {.step = begin},
          .spec = {.range = scan.spec.range},
          .where = scan.where,
          .value_filter = scan.value_filter};
}

// Counts from the index of the feature that the filter depends on. It leaves `count` as it is if
// there is no such index, or if that cannot be used.
Task CountFromIndex(Call& call, FilteredScan& source, int64_t& count) {
  const std::optional<std::string> feature = source.only_feature();
  if (!feature || !source.covers_range()) co_return OkStatus();
  const std::string& collection = source.scan().collection;
  bool indexed = false;
  CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) -> Status {
    ASSIGN_OR_RETURN(indexed, reader.HasIndex(collection, *feature));
    return OkStatus();
  }));
  if (!indexed) co_return OkStatus();
  const storage::IndexUse use{*feature, storage::IndexUse::Purpose::kCounting};
  CO_RETURN_IF_ERROR(co_await UpdateIndex(call, collection, use));
  uint64_t tally = 0;
  CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) {
    return reader.CountValues(source.scan(), *feature,
                              [&](const storage::Record& one, uint64_t all) {
                                if (source.Matches(one)) tally += all;
                              });
  }));
  count = static_cast<int64_t>(tally);
  source.scan().caught_up = true;
  source.Report(call);
  co_return OkStatus();
}

}  // namespace

Task CountRecords(Call& call, const std::string& collection, wire::Selection& selection,
                  Effort effort, int64_t& count) {
  FilteredScan source;
  CO_RETURN_IF_ERROR(co_await source.Plan(call, collection, selection));
  call.SendNotices(std::exchange(source.scan().findings.notices, {}));
  count = source.scan().cardinality;
  if (count == storage::kUnknown && effort != Effort::kLow)
    (co_await CountFromIndex(call, source, count)).IgnoreError();
  const Effort needed = source.scan().where.empty() ? Effort::kModerate : Effort::kScan;
  if (count != storage::kUnknown || effort < needed) co_return OkStatus();
  uint64_t tally = 0;
  const storage::Scan& scan = source.scan();
  if (auto deliveries = scan.where.empty() ? std::nullopt : storage::Deliveries::Of(scan)) {
    // Whether a record matches is the same in every epoch, so each is read only once.
    CO_RETURN_IF_ERROR(source.Start(OnePass(scan, scan.spec.range.begin)));
    CO_RETURN_IF_ERROR(co_await source.VisitAll(call, [&](const storage::Record& record) {
      tally += deliveries->Count(record.position);
      return true;
    }));
  } else {
    CO_RETURN_IF_ERROR(co_await CountRemaining(call, source, UINT64_MAX, tally));
  }
  count = static_cast<int64_t>(tally);
  co_return OkStatus();
}

Task RequireRecords(Call& call) {
  wire::Read& read = *call.request().mutable_read();
  FilteredScan source;
  CO_RETURN_IF_ERROR(co_await source.Plan(call, read.collection(), *read.mutable_selection()));
  // A fixed range is counted in full, so that every shard and every resumption of one read gets the
  // same answer.
  storage::Scan& scan = source.scan();
  const uint64_t begin =
      scan.has_fixed_range() ? scan.spec.range.begin : scan.assignment.IndexAt(scan.point.step);
  scan = OnePass(scan, begin);
  uint64_t count = 0;
  CO_RETURN_IF_ERROR(co_await CountRemaining(call, source, read.min_records(), count));
  if (count >= read.min_records()) co_return OkStatus();
  co_return FailedPrecondition("not enough data: the selection has {}, and the read needs {}",
                               Plural(count, "record"), Commas(read.min_records()));
}

Task HandleCount(Service& /*service*/, Call& call) {
  wire::Count& request = *call.request().mutable_count();
  const bool moderate =
      request.options().compute_level() == wire::CardinalityOptions::CARDINALITY_COMPUTE_MODERATE;
  const Effort effort = request.scan() ? Effort::kScan
                        : moderate     ? Effort::kModerate
                                       : Effort::kLow;
  int64_t count = 0;
  CO_RETURN_IF_ERROR(co_await CountRecords(call, request.collection(), *request.mutable_selection(),
                                           effort, count));
  call.reply().mutable_counted()->set_cardinality(count);
  co_return OkStatus();
}

}  // namespace exampled::daemon
