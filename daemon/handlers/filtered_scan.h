#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/message_declarations.h"
#include "daemon/runtime/task.h"
#include "formats/filter/filter.h"
#include "storage/reader.h"

namespace exampled::daemon {

class Call;

// A scan of the store with its selection's filter applied.
class FilteredScan {
 public:
  // Validates the selection's filter and rewrites it in canonical form, so that cursors can compare
  // filters as text.
  static Status Prepare(wire::Selection& selection);

  // Starts a scan for a read-only request. It does not take over the selection's cursor.
  Task Plan(Call& call, const std::string& collection, wire::Selection& selection);
  // Starts the scan that `plan` returns, after updating its index if that lags.
  Task Plan(Call& call, const std::string& collection,
            absl::FunctionRef<StatusOr<storage::Scan>(storage::Reader&)> plan);
  Status Start(StatusOr<storage::Scan> scan);

  // Returns the feature that the filter depends on, if it depends on one and on nothing else.
  std::optional<std::string> only_feature() const;
  // Returns whether the scan visits each record of its range once, if it has no filter.
  bool covers_range() const;

  // During the visit of a window, this tests all of its records.
  bool Matches(const storage::Record& record);

  // Works like storage::Reader::Advance, but visits only the records that match.
  Status Advance(storage::Reader& reader, storage::RecordVisitor visit);

  // Visits every matching record up to the end of the range, taking turns with other work.
  Task VisitAll(Call& call, storage::RecordVisitor visit);

  // Sends the client any new warnings, and the scan's progress.
  void Report(Call& call);
  // Returns the warnings about the filter and the order that have not been returned before.
  std::vector<std::string> TakeWarnings();

  storage::Scan& scan() { return scan_; }

 private:
  storage::Scan scan_;
  uint64_t first_index_ = 0;
  // The scan's step after the last record that matched.
  std::optional<uint64_t> last_match_step_;
  bool warned_of_empty_epoch_ = false;
  std::shared_ptr<Filter> filter_;
};

}  // namespace exampled::daemon
