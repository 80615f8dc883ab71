#pragma once

#include <optional>
#include <span>
#include <string>

#include "daemon/append/append_hooks.h"
#include "daemon/config/config.h"
#include "daemon/runtime/runtime.h"
#include "daemon/workers/worker_call.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::daemon {

// One run of a worker inside the daemon. It calls the worker on a dedicated thread, and stores the
// records that the worker sends.
class WorkerRun {
 public:
  WorkerRun(const Config& daemon_config, Runtime& runtime, AppendHooks& appends,
            WorkerConfig config, const ipc::Wakeup& cancel)
      : daemon_config_(daemon_config),
        runtime_(runtime),
        appends_(appends),
        config_(std::move(config)),
        cancel_(cancel) {}

  Task Run();

  const wire::AppendCounts& counts() const { return counts_; }
  // This text may hold the worker's private data, and must never be logged.
  const std::string& stderr_tail() const { return stderr_tail_; }

 private:
  Status Prepare(storage::Writer& writer);
  Task Call();
  Task Commit(std::span<const RecordView> records);
  Status CheckNotErased(storage::Writer& writer) const;
  Status Append(storage::Writer& writer, std::span<const RecordView> records,
                wire::AppendCounts& counts);
  Status Stage(storage::Writer& writer, std::span<const RecordView> records);
  Status Replace(storage::Writer& writer, wire::AppendCounts& counts);
  void Count(const wire::AppendCounts& counts, uint64_t bytes);

  const Config& daemon_config_;
  Runtime& runtime_;
  AppendHooks& appends_;
  const WorkerConfig config_;
  const ipc::Wakeup& cancel_;
  WorkerInput input_;
  wire::Append request_;
  // A copy of the collection's limits for the write thread, which must not read the configuration.
  storage::CollectionLimits limits_;
  wire::AppendCounts counts_;
  uint64_t schema_id_ = 0;
  uint64_t staged_parts_ = 0;
  uint64_t staged_bytes_ = 0;
  std::string stderr_tail_;
};

}  // namespace exampled::daemon
