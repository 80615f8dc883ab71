// The receivers of a worker's records. One sends them to the daemon, and the other prints them when
// a user runs the worker directly.
#pragma once

#include <memory>
#include <optional>

#include <exampled/worker.h>

#include "base/status.h"
#include "ipc/socket.h"

namespace exampled {

// The base class of both receivers. It enforces that nothing follows OnResult or OnError, and
// remembers the first failure.
class WorkerReceiver : public TrainingExamplesReceiver {
 public:
  static std::unique_ptr<WorkerReceiver> ToDaemon(ipc::Socket socket);
  static std::unique_ptr<WorkerReceiver> ToStandardOutput(bool ignore_tokens);

  Status Send(const RecordView& record) final;
  Status Flush() final;
  void OnResult(const TrainingExamplesOutput& output) final;
  void OnError(int error_code) final;

  // Returns the outcome of the run. Call it after the worker has returned.
  Status Close();

 private:
  virtual Status Add(const RecordView& record) = 0;
  virtual Status Push() = 0;
  virtual Status End(std::optional<int> error_code) = 0;

  bool IsOpen();

  Status status_;
  bool ended_ = false;
};

}  // namespace exampled
