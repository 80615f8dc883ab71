#pragma once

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
  // Checks the selection's filter and rewrites it in the one form that a cursor can compare.
  static Status Prepare(wire::Selection& selection);

  // For a request that only looks: no cursor is taken over.
  Task Plan(Call& call, const std::string& collection, wire::Selection& selection);
  Status Start(StatusOr<storage::Scan> scan);

  bool Matches(const storage::Record& record);

  // As storage::Reader::Advance, but visits only the records that match.
  Status Advance(storage::Reader& reader, storage::RecordVisitor visit);

  // Visits every record up to the range's end, in turns with other work.
  Task VisitAll(Call& call, storage::RecordVisitor visit);

  // What the user should know about the filter, and has not been told yet.
  std::vector<std::string> TakeWarnings();

  storage::Scan& scan() { return scan_; }

 private:
  storage::Scan scan_;
  uint64_t first_index_ = 0;
  // Whether the user needs no warning that endless epochs give nothing.
  bool matched_or_warned_ = false;
  std::optional<Filter> filter_;
};

}  // namespace exampled::daemon
