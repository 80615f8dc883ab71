#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/message_declarations.h"
#include "daemon/handlers/filtered_scan.h"
#include "daemon/runtime/memory_limits.h"
#include "formats/tensor/schema.h"

namespace exampled::daemon {

// An encoder that turns a scan into batch frames for one read. In a read of windows, it counts
// those wherever it speaks of records. It works in turns: each turn is one
// bounded call to Produce() on a read thread. Only one thread may use it at a time.
class Batcher {
 public:
  static std::unique_ptr<Batcher> OfRecords(const wire::Request& request, FilteredScan& source,
                                            const MemoryLimits& limits);
  // Without a schema, the tensors are columns.
  static std::unique_ptr<Batcher> OfTensors(const wire::Request& request, FilteredScan& source,
                                            const MemoryLimits& limits,
                                            std::optional<Schema> schema);
  // Fails if the read's batches are certain to be too large, or if the schema does not suit
  // windows. `window_length` is 0 if the read has none.
  static Status CheckSchema(const wire::Read& read, uint32_t window_length,
                            const MemoryLimits& limits, const Schema& schema);
  // Estimates the memory that a read with this schema needs before it holds any rows.
  static size_t SchemaBytes(const Schema& schema);
  virtual ~Batcher() = default;

  // Does one turn's work, which completes at most `credit` batches. After an error, Take() still
  // returns the records that came before it.
  virtual Status Produce(storage::Reader& reader, uint64_t credit) = 0;

  // Completed batches, encoded and ready to send.
  struct Output {
    std::string frames;
    uint64_t batches = 0;
    uint64_t records = 0;
  };
  virtual Output Take() = 0;

  // Returns how many bytes of memory the batcher keeps between turns.
  virtual size_t held() const = 0;

  // Returns how many bytes of memory the next turn may take in all. Call it before each turn.
  virtual size_t PlanTurn() = 0;
  // Frees the buffers that are kept for the next batch, unless that batch has been started.
  virtual void Shrink() {}

  // Discards the batch being filled, whose records may have been erased, and moves the scan back to
  // read them again.
  void Rewind();

  bool limit_reached() const { return records_left_ == 0; }
  void End(wire::ReadEnded& ended) const;

 protected:
  Batcher(const wire::Request& request, FilteredScan& source, const MemoryLimits& limits);

  // Returns whether the client has waited long enough to be sent a partial batch. Call it at most
  // once after each turn, because it counts the turns.
  bool ShouldFlush();
  // Returns whether the scan has advanced since the last batch without finishing, so that neither a
  // batch nor the end token tells the client of that progress.
  bool HasProgress() const;
  void NoteBatch(const storage::ResumePoint& point, size_t records);
  // Discards the batch being filled, and returns how many records it had.
  virtual size_t DropBatch() = 0;

  const uint64_t id_;
  FilteredScan& source_;
  const MemoryLimits& limits_;
  const size_t batch_records_;
  // The memory that a turn may need for one window, beyond that for its batches.
  const size_t window_bytes_;
  uint64_t records_left_;
  // The number of records skipped for not fitting the schema, since the last one that did fit.
  uint64_t skipped_ = 0;
  Output output_;

 private:
  int turns_without_batch_ = 0;
  storage::ResumePoint reported_;
};

}  // namespace exampled::daemon
