#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include <exampled/reader.h>

#include "client/channel.h"

namespace exampled {

// What is behind a Reader: one read, carried over as many connections as it takes.
class Reader::Stream {
 public:
  static StatusOr<std::unique_ptr<Stream>> Open(const ClientOptions& options, wire::Read read);

 private:
  friend class Reader;

  Stream(const ClientOptions& options, wire::Read read, ipc::Bell bell);

  // Makes the next batch the current one. False at the end and after an error.
  bool Fetch();
  // Waits for the next reply, connecting again where needed.
  Status Await();
  Status AwaitOnce();
  void TakeOpened();

  ipc::Bell bell_;
  std::atomic<bool> cancelled_ = false;
  Channel channel_;
  Channel commits_;
  // Always the request that would continue after the current batch.
  wire::Request request_;
  Received current_;
  size_t handed_out_ = 0;
  // Whether the whole of the current batch has been handed out, with its progress.
  bool batch_done_ = true;
  uint32_t credit_used_ = 0;

  Status status_;
  bool ended_ = false;
  bool finished_ = false;
  int64_t cardinality_ = kUnknownCardinality;
  uint64_t missed_ = 0;
  std::optional<std::string> cursor_state_;
};

}  // namespace exampled
