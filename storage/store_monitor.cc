#include "storage/store_monitor.h"

#include "storage/sqlite/sql.h"
#include "storage/sqlite/store_file.h"

namespace exampled::storage {

Status StoreMonitor::Writable() const { return file_.sync_failed() ? SyncFailed() : OkStatus(); }

uint64_t StoreMonitor::ExpiredRecords(const std::string& collection) const {
  const std::lock_guard lock(mutex_);
  const auto found = expired_.find(collection);
  return found != expired_.end() ? found->second : 0;
}

void StoreMonitor::AddExpired(const std::map<std::string, uint64_t>& records) {
  const std::lock_guard lock(mutex_);
  for (const auto& [collection, count] : records) expired_[collection] += count;
}

std::optional<Totals> StoreMonitor::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

void StoreMonitor::SetTotals(std::optional<Totals> totals) {
  const std::lock_guard lock(mutex_);
  totals_ = totals;
}

void StoreMonitor::AddToTotals(Totals added) {
  const std::lock_guard lock(mutex_);
  if (!totals_) return;
  totals_->collections += added.collections;
  totals_->records += added.records;
}

}  // namespace exampled::storage
