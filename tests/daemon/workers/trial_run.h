// Helpers that run real worker processes without a daemon.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "daemon/workers/worker_call.h"
#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled::daemon {

// Under emulation there is no sandbox to be had.
inline const SandboxMode kTestSandbox = kEmulated ? SandboxMode::kBestEffort : SandboxMode::kFull;

// Returns a command that runs tests/programs/test_worker.cc with these steps.
inline WorkerCommand TestWorker(std::vector<std::string> steps) {
  steps.insert(steps.begin(), Program("test_worker"));
  // There is no memory limit, because a sanitized program reserves terabytes of address space.
  return {.argv = std::move(steps), .sandbox = kTestSandbox, .max_memory_bytes = 0};
}

inline WorkerCommand ShellWorker(const std::string& script) {
  return {.argv = {"/bin/sh", "-c", script}, .sandbox = kTestSandbox};
}

// A fixture that calls a worker and collects what it commits.
struct TrialRun {
  const Status& Call(const WorkerCommand& command) {
    result = CallWorker(command, input, ignore_tokens, cancel,
                        [this](std::span<const RecordView> records) { return Commit(records); });
    UNSCOPED_INFO(result.stderr_tail);
    return result.status;
  }

  // Checks what CallWorker promises of every batch.
  Status Commit(std::span<const RecordView> records) {
    size_t bytes = 0;
    for (const RecordView& record : records) {
      if (record.example) numbers.push_back(NumberOf(*record.example));
      if (!record.token.empty()) tokens.emplace_back(record.token);
      bytes += record.example.value_or("").size();
    }
    ++commits;
    REQUIRE(!records.empty());
    CHECK(records.size() <= 16'384);
    CHECK(bytes <= (4 << 20) + 51'200);
    CHECK(records.back().token.empty() == ignore_tokens);
    return on_commit();
  }

  WorkerInput input = {"people", "guess", "words"};
  bool ignore_tokens = false;
  std::function<Status()> on_commit = OkStatus;
  ipc::Wakeup cancel = VALUE(ipc::Wakeup::Make());

  WorkerResult result;
  Numbers numbers;
  std::vector<std::string> tokens;
  int commits = 0;
};

}  // namespace exampled::daemon
