// Where a worker's answer goes: to the daemon, or in a trial to standard output.
#pragma once

#include <memory>
#include <optional>

#include <exampled/worker.h>

#include "base/status.h"
#include "ipc/socket.h"

namespace exampled {

// Keeps a worker to the order of the conversation, and remembers the first failure.
class WorkerReceiver : public TrainingExamplesReceiver {
 public:
  static std::unique_ptr<WorkerReceiver> ToDaemon(ipc::Socket socket);
  static std::unique_ptr<WorkerReceiver> ToStandardOutput(bool ignore_tokens);

  Status Send(const RecordView& record) final;
  Status Flush() final;
  void OnResult(const TrainingExamplesOutput& output) final;
  void OnError(int error_code) final;

  // How the run went, once the worker has returned.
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
