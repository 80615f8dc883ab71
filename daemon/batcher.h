#pragma once

#include <cstdint>
#include <string>

#include "daemon/filtered_scan.h"
#include "proto/declarations.h"

namespace exampled::daemon {

// Turns a scan into the frames of RecordBatches. Used by one thread at a time.
class Batcher {
 public:
  Batcher(uint64_t id, const wire::Read& read, FilteredScan& source);

  // One turn's work, which completes at most `credit` batches. After an error, the records before
  // it are still there to be taken.
  Status Produce(storage::Reader& reader, uint64_t credit);

  struct Output {
    std::string frames;
    uint64_t batches = 0;
  };
  Output Take();

  bool limit_reached() const { return records_left_ == 0; }

 private:
  // Returns whether this turn has room for more.
  bool Add(const storage::Record& record, uint64_t credit);
  void FinishBatch();

  uint64_t id_;
  FilteredScan& source_;
  size_t batch_records_;
  uint64_t records_left_;
  Output output_;
  // The batch being filled, which lies at the end of the output.
  size_t batch_start_ = 0;
  size_t records_ = 0;
  std::string producer_tokens_;
  std::string minted_;
  // Since the last batch.
  int quiet_turns_ = 0;
  uint64_t reported_step_;
};

}  // namespace exampled::daemon
