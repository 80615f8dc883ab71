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

// The input that a worker is given. See TrainingExamplesInput in worker.proto.
struct WorkerInput {
  std::string population_name;
  std::string task_name;
  std::string collection_name;
  std::optional<std::string> resumption_token;
  std::optional<int64_t> erased_unix_ms;
};

// The outcome of one run of a worker.
struct WorkerResult {
  // An error's message continues a sentence that starts with the worker's name, as in "crashed with
  // SIGSEGV". It holds nothing that the worker wrote, so it may be logged. An error from `commit`
  // is passed on unchanged.
  Status status;
  // The last lines of the worker's standard output and error, escaped for a terminal. They may hold
  // private data, so they are only for the caller and must never be logged.
  std::string stderr_tail;
};

// A callback that stores records and returns once they are durable. The views are valid until it
// returns.
using CommitRecords = absl::FunctionRef<Status(std::span<const RecordView>)>;

// Runs a worker, and blocks until it and all its descendants are gone. Several threads may call
// this at once.
//
// `commit` gets valid records, at most kMaxBatchRecords and about 4 MiB at a time, and the last of
// each batch has a token. After a failure, the records up to the worker's last token are still
// committed. With `ignore_tokens`, `commit` gets no tokens and no markers. Signalling `cancel` ends
// the run as CANCELLED.
WorkerResult CallWorker(const WorkerCommand& command, const WorkerInput& input, bool ignore_tokens,
                        const ipc::Wakeup& cancel, CommitRecords commit);

}  // namespace exampled::daemon
