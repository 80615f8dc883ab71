#include "daemon/call.h"
#include "daemon/filtered_scan.h"
#include "daemon/requests.h"

namespace exampled::daemon {

Task HandleCount(Call& call) {
  wire::Count& request = *call.request().mutable_count();
  FilteredScan source;
  CO_RETURN_IF_ERROR(
      co_await source.Plan(call, request.collection(), *request.mutable_selection()));
  storage::Scan& scan = source.scan();
  const bool moderate =
      request.scan() ||
      request.options().compute_level() == wire::CardinalityOptions::CARDINALITY_COMPUTE_MODERATE;

  int64_t count = scan.cardinality;
  if (count == storage::kUnknown && moderate && scan.where.empty()) {
    for (count = 0; !scan.caught_up;) {
      CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) -> Status {
        ASSIGN_OR_RETURN(const uint64_t passed, reader.Skim(scan));
        count += static_cast<int64_t>(passed);
        return OkStatus();
      }));
    }
  } else if (count == storage::kUnknown && request.scan()) {
    count = 0;
    CO_RETURN_IF_ERROR(co_await source.VisitAll(call, [&](const storage::Record& /*record*/) {
      ++count;
      return true;
    }));
  }
  call.reply().mutable_counted()->set_cardinality(count);
  co_return OkStatus();
}

}  // namespace exampled::daemon
