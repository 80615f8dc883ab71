// The rules for the records that a worker sends. The daemon applies them, and so does a worker that
// is run by hand.
#pragma once

#include <cstddef>
#include <cstdint>

#include <exampled/limits.h>
#include <exampled/record_view.h>

#include "base/status.h"

namespace exampled {

// Records without a token wait in memory until one with a token arrives, and all then commit in one
// batch. These limit what may wait.
inline constexpr size_t kMaxWaitingRecords = kMaxBatchRecords - 1;
inline constexpr size_t kMaxWaitingBytes = 4 << 20;

// Checks the records of one run of a worker, in order. The caller puts the worker's name in front
// of an error. Errors never quote what the worker sent.
class WorkerRecordCheck {
 public:
  explicit WorkerRecordCheck(bool ignore_tokens, size_t max_waiting_bytes = kMaxWaitingBytes)
      : ignore_tokens_(ignore_tokens), max_waiting_bytes_(max_waiting_bytes) {}

  // Checks the next record. It clears the token if that is a minted one or if tokens are ignored,
  // so a marker may be left with neither a token nor an example.
  Status Admit(RecordView& record);

  // Fails if records are still waiting for a token, in which case the run may not end in success.
  Status Finish() const;

  uint64_t admitted() const { return admitted_; }
  // Returns how many of the newest records are waiting for a token.
  size_t waiting() const { return waiting_; }

 private:
  bool ignore_tokens_;
  size_t max_waiting_bytes_;
  uint64_t admitted_ = 0;
  size_t waiting_ = 0;
  size_t waiting_bytes_ = 0;
};

}  // namespace exampled
