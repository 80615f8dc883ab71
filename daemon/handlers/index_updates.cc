#include "daemon/handlers/index_updates.h"

#include <algorithm>
#include <vector>

#include "daemon/session/call.h"

namespace exampled::daemon {

Task UpdateIndex(Call& call, const std::string& collection, storage::IndexUse use) {
  uint64_t total = 0;
  for (uint64_t left = 1; left != 0;) {
    const Status status = co_await call.WriteAside([&](storage::Writer& writer) -> Status {
      ASSIGN_OR_RETURN(left, writer.UpdateIndex(collection, use));
      return OkStatus();
    });
    CO_RETURN_IF_ERROR(absl::IsResourceExhausted(status)
                           ? Annotate(status, "cannot index the new records")
                           : status);
    total = std::max(total, left);
    if (left != 0) call.SendProgress(total - left, total);
  }
  co_return OkStatus();
}

Task UpdateIndexesForErasure(Call& call, const std::string& collection) {
  std::vector<std::string> features;
  CO_RETURN_IF_ERROR(co_await call.WriteAside([&](storage::Writer& writer) {
    features = writer.IndexedFeatures(collection).value_or(std::vector<std::string>());
    return OkStatus();
  }));
  for (const std::string& feature : features) {
    const storage::IndexUse use{feature, storage::IndexUse::Purpose::kCounting};
    (co_await UpdateIndex(call, collection, use)).IgnoreError();
  }
  co_return OkStatus();
}

}  // namespace exampled::daemon
