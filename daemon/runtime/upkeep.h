#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "daemon/runtime/runtime.h"
#include "ipc/server/alarm.h"

namespace exampled::daemon {

// The background job that purges and compacts the store, and gives its free space back. It runs
// only when it is asked to, and writes nothing if it finds nothing to do.
class Upkeep {
 public:
  static StatusOr<std::unique_ptr<Upkeep>> Make(Runtime& runtime);

  // Each of these has the job run once more. A purge rewrites a chunk and empties the write-ahead
  // log, which costs far more than a small append. So PurgeInTime lets ten minutes pass between
  // purges, unless the disk is short of room.
  void CompactNow();
  void PurgeNow();
  void PurgeInTime();

 private:
  explicit Upkeep(Runtime& runtime) : runtime_(runtime) {}

  void Start();
  Task Run();
  Task Step();

  Runtime& runtime_;
  std::unique_ptr<ipc::Alarm> alarm_;
  bool running_ = false;
  bool purge_is_due_ = false;
  bool compaction_is_due_ = false;
  // Whether compaction has done any work since it last had the store purged.
  bool has_compacted_ = false;
  std::optional<std::chrono::milliseconds> purged_at_;
};

}  // namespace exampled::daemon
