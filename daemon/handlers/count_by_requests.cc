#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <exampled/limits.h>

#include "base/text.h"
#include "daemon/handlers/index_updates.h"
#include "daemon/handlers/requests.h"
#include "daemon/handlers/statistics_turn.h"
#include "formats/example/feature_value.h"
#include "storage/index/feature_index.h"
#include "storage/read/ordering.h"

namespace exampled::daemon {
namespace {

// The number of records that have each value of a feature.
class ValueTally {
 public:
  ValueTally(std::string_view feature, size_t max_bytes)
      : feature_(feature), bytes_left_(max_bytes) {}

  // Counts `records` that have the same value as this one. Returns false once there are too many
  // values.
  bool Add(const storage::Record& record, uint64_t records) {
    if (!FindFeatureValue(record.example, feature_, value_)) {
      missing_ += records;
    } else if (const auto known = counts_.find(value_); known != counts_.end()) {
      known->second += records;
    } else if (const size_t bytes = value_.size() + feature_.size() + 32;
               counts_.size() == kMaxFeatureValues) {
      status_ = storage::TooManyValues(feature_);
    } else if (bytes > bytes_left_) {
      status_ = FailedPrecondition(
          "the values of feature {} are too many or too large to list in the daemon's memory",
          Quote(feature_));
    } else {
      bytes_left_ -= bytes;
      counts_.emplace(value_, records);
    }
    return status_.ok();
  }

  Status Finish(wire::ValueCounts& to) const {
    RETURN_IF_ERROR(status_);
    if (counts_.empty() && missing_ != 0) return storage::NoRecordHas(feature_);
    std::vector<std::pair<uint64_t, std::string_view>> sorted;
    sorted.reserve(counts_.size());
    for (const auto& [value, records] : counts_) sorted.emplace_back(~records, value);
    std::ranges::sort(sorted);
    for (const auto& [inverse, value] : sorted) {
      wire::ValueCounts::Value& listed = *to.add_values();
      listed.set_example(ExampleOfValue(feature_, value));
      listed.set_records(~inverse);
    }
    to.set_missing(missing_);
    return OkStatus();
  }

 private:
  std::string_view feature_;
  size_t bytes_left_;
  absl::flat_hash_map<std::string, uint64_t> counts_;
  uint64_t missing_ = 0;
  std::string value_;
  Status status_;
};

}  // namespace

Task HandleCountBy(Service& service, Call& call) {
  wire::CountBy& request = *call.request().mutable_count_by();
  CO_RETURN_IF_ERROR(storage::CheckFeatureName(request.feature()));
  StatisticsTurn turn(service, call);
  FilteredScan source;
  CO_RETURN_IF_ERROR(
      co_await turn.Plan(request.collection(), *request.mutable_selection(), source));
  const storage::IndexUse use{request.feature(), storage::IndexUse::Purpose::kCounting};
  // The index only makes this quicker, so the records are read if it cannot be had.
  bool indexed = source.covers_range() &&
                 (source.scan().where.empty() || source.only_feature() == request.feature());
  if (indexed) indexed = (co_await UpdateIndex(call, request.collection(), use)).ok();
  CO_RETURN_IF_ERROR(co_await turn.Begin());
  ValueTally tally(request.feature(), call.limits().statistics_bytes / 8);
  const auto from_index = [&](storage::Reader& reader) {
    return reader.CountValues(source.scan(), request.feature(),
                              [&](const storage::Record& one, uint64_t records) {
                                if (source.Matches(one)) tally.Add(one, records);
                              });
  };
  Status status;
  if (indexed) status = co_await turn.Run(from_index);
  if (!indexed || absl::IsResourceExhausted(status)) {
    status = co_await turn.VisitAll(
        source, [&](const storage::Record& record) { return tally.Add(record, 1); });
  }
  CO_RETURN_IF_ERROR(status);
  co_return co_await turn.Run([&](storage::Reader& /*reader*/) {
    return tally.Finish(*call.reply().mutable_value_counts());
  });
}

}  // namespace exampled::daemon
