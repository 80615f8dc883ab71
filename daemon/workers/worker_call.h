// One run of a worker, from starting its process to committing its last record.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <absl/functional/function_ref.h>
#include <exampled/record_view.h>

#include "base/status.h"
#include "daemon/workers/sandbox/worker_command.h"
#include "ipc/socket.h"

namespace exampled::daemon {

// See TrainingExamplesInput in worker.proto.
struct WorkerInput {
  std::string population_name;
  std::string task_name;
  std::string collection_name;
  std::optional<std::string> resumption_token;
  std::optional<int64_t> erased_unix_ms;
};

struct WorkerResult {
  // Reads on from the worker's name: "crashed with SIGSEGV". Holds nothing that the worker wrote,
  // so it may be logged. An error from `commit` comes back as it was.
  Status status;
  // The last lines of its standard output and error, safe for a terminal. They may hold private
  // data: they are for the caller alone, and never for the log.
  std::string stderr_tail;
};

// Returns once the records are durable. They last until then.
using CommitRecords = absl::FunctionRef<Status(std::span<const RecordView>)>;

// Blocks until the worker and all its descendants are gone. Several threads may each call it.
//
// `commit` gets valid records, at most kMaxBatchRecords and about 4 MiB at a time, the last of them
// with a token. What came before a failure is committed up to its last token. With `ignore_tokens`
// it gets no tokens and no markers. Ringing `cancel` ends the run as CANCELLED.
WorkerResult CallWorker(const WorkerCommand& command, const WorkerInput& input, bool ignore_tokens,
                        const ipc::Wakeup& cancel, CommitRecords commit);

}  // namespace exampled::daemon
