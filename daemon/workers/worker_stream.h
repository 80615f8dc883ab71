#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/workers/worker_call.h"
#include "formats/example/worker_records.h"
#include "ipc/frame_decoder.h"

namespace exampled::daemon {

// A parser that turns the bytes which a worker sends into commits, in bounded memory. It does no
// I/O itself.
class WorkerStream {
 public:
  // `max_batch_bytes` limits a frame, and the records that wait for a token or a commit.
  WorkerStream(bool ignore_tokens, CommitRecords commit, size_t max_batch_bytes = kMaxRequestBytes);

  // Returns the buffer into which the next bytes should be read.
  std::span<char> ReceiveBuffer() { return decoder_.ReceiveBuffer(); }
  // Parses `bytes` new bytes in ReceiveBuffer(), and commits only when a batch is full. Do not call
  // it again after an error, or once end() has a value.
  Status Received(size_t bytes);

  bool can_commit() const { return held_.size() > check_.waiting(); }
  // Commits the records that are not waiting for a token. After a failed commit, it only returns
  // the same error.
  Status Commit();

  // Returns the run's outcome according to the worker's end message, once that has arrived.
  const std::optional<Status>& end() const { return end_; }
  uint64_t records() const { return check_.admitted(); }

 private:
  // The sizes of one record in `bytes_`, where its example is followed by its token.
  struct Held {
    std::optional<size_t> example_bytes;
    size_t token_bytes;
  };

  Status TakeFrame(std::string_view body);
  Status TakeRecord(std::string_view encoded);
  Status TakeEnd(std::string_view encoded);

  CommitRecords commit_;
  const size_t max_frame_bytes_;
  const size_t max_waiting_bytes_;
  Status committed_;
  ipc::FrameDecoder decoder_;
  WorkerRecordCheck check_;
  // Uncommitted records are copied here, since a view would keep a whole frame alive for the sake
  // of one small record.
  std::string bytes_;
  std::vector<Held> held_;
  std::optional<Status> end_;
};

}  // namespace exampled::daemon
