// The rules for what a worker sends, which the daemon and a worker's trial run both apply.
#pragma once

#include <cstddef>
#include <cstdint>

#include <exampled/limits.h>
#include <exampled/record_view.h>

#include "proto/status.h"

namespace exampled {

// Records wait in memory for a token, and then commit with it in one batch.
inline constexpr size_t kMaxWaitingRecords = kMaxBatchRecords - 1;
inline constexpr size_t kMaxWaitingBytes = 4 << 20;

// Follows one run. Messages read on from the worker's name, and quote nothing that it sent.
class WorkerRecordCheck {
 public:
  explicit WorkerRecordCheck(bool ignore_tokens) : ignore_tokens_(ignore_tokens) {}

  // Clears a token that counts as absent or is ignored, which leaves nothing of an ignored marker.
  Status Admit(RecordView& record);

  // Whether the run may end in success here.
  Status Finish() const;

  uint64_t admitted() const { return admitted_; }
  // How many of the newest records cannot commit yet.
  size_t waiting() const { return waiting_; }

 private:
  bool ignore_tokens_;
  uint64_t admitted_ = 0;
  size_t waiting_ = 0;
  size_t waiting_bytes_ = 0;
};

}  // namespace exampled
