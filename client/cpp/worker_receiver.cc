#include "client/cpp/worker_receiver.h"

#include <cerrno>
#include <cstdio>
#include <unordered_map>

#include "base/bytes.h"
#include "base/text.h"
#include "exampled/proto/worker.pb.h"
#include "formats/example/worker_records.h"
#include "formats/json/record_json.h"
#include "ipc/frames.h"

namespace exampled {
namespace {

constexpr size_t kFrameBytes = 128 << 10;
// A frame that is not full is sent with the next record after this delay, so that a slow worker has
// made progress even if its run times out.
constexpr std::chrono::milliseconds kFrameDelay{100};

// A receiver that sends the records to the daemon, several in each frame.
class DaemonReceiver final : public WorkerReceiver {
 public:
  explicit DaemonReceiver(ipc::Socket socket) : socket_(std::move(socket)) {}

 private:
  // This checks nothing. The daemon checks the records, so that it can tell the user what was
  // wrong.
  Status Add(const RecordView& record) override {
    EncodeRecord(record, frame_);
    const bool due = frame_.size() >= kFrameBytes || std::chrono::steady_clock::now() >= due_;
    return due ? Push() : OkStatus();
  }

  Status Push() override {
    if (frame_.size() == kFrameHeaderBytes) return OkStatus();
    Put(static_cast<uint32_t>(frame_.size() - kFrameHeaderBytes), frame_.data());
    Status status = socket_.Send(frame_);
    frame_.resize(kFrameHeaderBytes);
    due_ = ipc::After(kFrameDelay);
    return status;
  }

  Status End(std::optional<int> error_code) override {
    wire::TrainingExamplesOutput output;
    wire::WorkerEnd& end = *output.mutable_end();
    if (error_code) end.set_error_code(*error_code);
    frame_ += output.SerializeAsString();
    return Push();
  }

  ipc::Socket socket_;
  std::string frame_ = std::string(kFrameHeaderBytes, 0);
  ipc::Deadline due_ = ipc::After(kFrameDelay);
};

// A receiver for a trial run from the command line. It prints each record at the point where the
// daemon would commit it, so the output is what a real run would store.
class StdoutReceiver final : public WorkerReceiver {
 public:
  explicit StdoutReceiver(bool ignore_tokens) : check_(ignore_tokens) {}

 private:
  Status Add(const RecordView& sent) override {
    RecordView record = sent;
    RETURN_IF_ERROR(check_.Admit(record));
    ASSIGN_OR_RETURN(const bool duplicate, IsDuplicate(record));
    if (!duplicate && (record.example || !record.token.empty())) {
      AppendRecordJson(record, lines_);
      lines_ += '\n';
    }
    if (check_.waiting() != 0) return OkStatus();
    const bool written = std::fwrite(lines_.data(), 1, lines_.size(), stdout) == lines_.size();
    lines_.clear();
    return written ? OkStatus() : SystemError(errno, "cannot print");
  }

  StatusOr<bool> IsDuplicate(const RecordView& record) {
    if (record.token.empty()) return false;
    const size_t digest = std::hash<std::optional<std::string_view>>()(record.example);
    const auto [first, is_new] = digests_.emplace(record.token, digest);
    if (first->second == digest) return !is_new;
    return AlreadyExists(
        "sent a bad record: record {} has the token {}, which a different record already has",
        Commas(check_.admitted() - 1), Quote(record.token));
  }

  Status Push() override {
    return std::fflush(stdout) == 0 ? OkStatus() : SystemError(errno, "cannot print");
  }

  Status End(std::optional<int> error_code) override {
    RETURN_IF_ERROR(Push());
    return error_code ? Aborted("failed with error code {}", *error_code) : check_.Finish();
  }

  WorkerRecordCheck check_;
  std::unordered_map<std::string, size_t> digests_;
  std::string lines_;
};

}  // namespace

std::unique_ptr<WorkerReceiver> WorkerReceiver::ToDaemon(ipc::Socket socket) {
  return std::make_unique<DaemonReceiver>(std::move(socket));
}

std::unique_ptr<WorkerReceiver> WorkerReceiver::ToStandardOutput(bool ignore_tokens) {
  return std::make_unique<StdoutReceiver>(ignore_tokens);
}

bool WorkerReceiver::IsOpen() {
  if (ended_) status_.Update(FailedPrecondition("used its receiver after OnResult or OnError"));
  return status_.ok();
}

Status WorkerReceiver::Send(const RecordView& record) {
  if (IsOpen()) status_ = Add(record);
  return status_;
}

Status WorkerReceiver::Flush() {
  if (IsOpen()) status_ = Push();
  return status_;
}

void WorkerReceiver::OnResult(const TrainingExamplesOutput& output) {
  for (const TrainingExampleRecord& record : output.training_example_records()) {
    if (!Send(record).ok()) break;
  }
  if (IsOpen()) status_ = End(std::nullopt);
  ended_ = true;
}

void WorkerReceiver::OnError(int error_code) {
  if (IsOpen()) status_ = End(error_code);
  ended_ = true;
}

Status WorkerReceiver::Close() {
  if (ended_) return status_;
  RETURN_IF_ERROR(Flush());
  return FailedPrecondition("returned without calling OnResult or OnError");
}

}  // namespace exampled
