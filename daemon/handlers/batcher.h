#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/message_declarations.h"
#include "daemon/handlers/filtered_scan.h"
#include "formats/tensor/schema.h"

namespace exampled::daemon {

// Turns a scan into the frames of batches. Used by one thread at a time.
class Batcher {
 public:
  static std::unique_ptr<Batcher> OfRecords(const wire::Request& request, FilteredScan& source);
  static std::unique_ptr<Batcher> OfTensors(const wire::Request& request, FilteredScan& source,
                                            Schema schema);
  // Refuses what is sure to make batches too large.
  static Status CheckTensorSize(const wire::Read& read, const Schema& schema);
  // About how much memory it takes to read by this schema, before any rows.
  static size_t SchemaBytes(const Schema& schema);
  virtual ~Batcher() = default;

  // One turn's work, which completes at most `credit` batches. After an error, the records before
  // it are still there to be taken.
  virtual Status Produce(storage::Reader& reader, uint64_t credit) = 0;

  struct Output {
    std::string frames;
    uint64_t batches = 0;
    uint64_t records = 0;
  };
  bool has_output() const { return output_.batches != 0; }
  virtual Output Take() = 0;

  // The memory that it keeps between turns.
  virtual size_t held() const = 0;

  // Whether its next batch may take many megabytes, and many turns.
  virtual bool large() const { return false; }
  // Gives back what it keeps for its next batch, if that is not begun.
  virtual void Shrink() {}

  // Forgets the batch being filled, whose records may have been erased, and reads them again.
  void Rewind();

  bool limit_reached() const { return records_left_ == 0; }
  void End(wire::ReadEnded& ended) const;

 protected:
  Batcher(const wire::Request& request, FilteredScan& source);

  // After a turn: whether the client has waited long enough to be sent whatever there is.
  bool Overdue();
  // Whether the scan has passed records that no batch and no end token will account for.
  bool HasProgress() const;
  void NoteBatch(const storage::ResumePoint& point, size_t records);
  // Returns how many records the batch had.
  virtual size_t DropBatch() = 0;

  const uint64_t id_;
  FilteredScan& source_;
  const size_t batch_records_;
  uint64_t records_left_;
  // Misfits since the last record that was taken.
  uint64_t skipped_ = 0;
  Output output_;

 private:
  int quiet_turns_ = 0;
  storage::ResumePoint reported_;
};

}  // namespace exampled::daemon
