#include "storage/store_monitor.h"

#include "storage/sqlite/sql.h"
#include "storage/sqlite/store_file.h"

namespace exampled::storage {

Status StoreMonitor::Writable() const { return file_.sync_failed() ? SyncFailed() : OkStatus(); }

}  // namespace exampled::storage
