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

// Turns the bytes that a worker sends into commits, in bounded memory. Knows no process or socket.
class WorkerStream {
 public:
  WorkerStream(bool ignore_tokens, CommitRecords commit);

  // Where the next bytes should go.
  std::span<char> Room() { return decoder_.Room(); }
  // Commits only when a batch is full. Call no more after an error, or once there is an end().
  Status Received(size_t bytes);

  bool can_commit() const { return held_.size() > check_.waiting(); }
  // Commits the records that wait for no token. After a failure it only repeats the error.
  Status Commit();

  // The run's outcome by the worker's own word, once it has given it.
  const std::optional<Status>& end() const { return end_; }
  uint64_t records() const { return check_.admitted(); }

 private:
  // A record in `bytes_`, its example and then its token.
  struct Held {
    std::optional<size_t> example_bytes;
    size_t token_bytes;
  };

  Status TakeFrame(std::string_view body);
  Status TakeRecord(std::string_view encoded);
  Status TakeEnd(std::string_view encoded);

  CommitRecords commit_;
  Status committed_;
  ipc::FrameDecoder decoder_;
  WorkerRecordCheck check_;
  // Copies, since a view would keep a whole frame alive for the sake of one small record.
  std::string bytes_;
  std::vector<Held> held_;
  std::optional<Status> end_;
};

}  // namespace exampled::daemon
