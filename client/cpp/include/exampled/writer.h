// The API for appending records in the background. Client::NewWriter creates a Writer.
//
// In this header, `position` means a source's offset: bytes of the producer's choosing that say how
// far it has read its input. The daemon commits the offset together with each batch.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <absl/status/status.h>
#include <exampled/limits.h>
#include <exampled/record_view.h>

namespace exampled {

// Counts what happened to the records that were appended.
struct AppendCounts {
  uint64_t stored = 0;
  // Records that were not stored because the collection already had their token. If that token
  // belongs to a record that was erased or has expired, ClientOptions::on_notice is told too.
  uint64_t duplicates = 0;
  // Invalid records that were left out because of `skip_invalid`.
  uint64_t skipped = 0;
};

// A record that the daemon would not store.
struct Refusal {
  // The record's number among all those that the writer accepted, counted from 0.
  uint64_t index = 0;
  // The offset that was passed to Append with the record.
  std::string position;
  // The rest of a sentence that starts with the record's name, such as "is not a valid tf.Example:
  // ...".
  std::string reason;
};

// How a Writer batches records and reports problems.
struct WriterOptions {
  // The longest time that a record waits for others to join its batch. Each batch costs a disk
  // sync.
  std::chrono::milliseconds max_delay{10};
  // A batch is sent at once when it has this many records, or 512 KiB.
  uint32_t batch_records = kMaxBatchRecords;
  // The size of the queue, which holds the records that the daemon has not acknowledged yet. When
  // it is full, Append blocks.
  size_t max_queued_bytes = 8 << 20;
  // Skips a record that the daemon refuses, instead of stopping the writer there.
  bool skip_invalid = false;
  // Is called for a record that the daemon refuses; with `skip_invalid`, for the first 100 in each
  // batch. It runs on the writer's own thread, and must not call the writer.
  std::function<void(const Refusal&)> on_refusal = {};
  // Is called whenever the writer stops, under the same rules as `on_refusal`. It lets a producer
  // that is idle for a long time learn of the failure before its next Append.
  std::function<void(const absl::Status&)> on_stop = {};
  // Names the input that the records come from, so that a later run can continue from this run's
  // offset; see Writer::start_position. The writer takes the source over from any other writer.
  std::string source = {};
};

// A buffered writer to one collection. It appends records in batches, using its own thread and
// connection. If the daemon restarts, the writer resends what was not acknowledged, and each record
// is stored exactly once. It is safe to use from several threads.
//
// If the daemon refuses a record, the writer stops permanently, and the records before that one are
// stored. If the disk is full, or the daemon stays away for longer than the client's `retry_for`,
// the writer stops but keeps its queue. It then retries every second, and at the next Flush. While
// the writer is stopped, Append returns the reason.
class Writer {
 public:
  Writer(Writer&&) noexcept;
  Writer& operator=(Writer&&) noexcept;
  // Sends what is queued and waits for the outcome, but cannot report it. Call Flush first to learn
  // whether the records were stored.
  ~Writer();

  // Copies the record into the queue, and blocks while the queue is full. A record that exceeds a
  // size limit fails at once, and leaves the writer unchanged. `position` is the source's offset
  // after this record. With a named source, give it every time, since the last one given is kept.
  absl::Status Append(const RecordView& record, std::string_view position = {});

  // Works like Append, but never blocks on the daemon, the disk or the queue. If the queue is full,
  // it returns ResourceExhausted and does not take the record.
  absl::Status TryAppend(const RecordView& record, std::string_view position = {});

  // Advances the source's offset without a record. Use it for input that produced no record.
  absl::Status SetPosition(std::string_view position);

  // Returns OK once everything appended so far would survive a power cut.
  absl::Status Flush();

  // Returns the counts for the records that the daemon has acknowledged so far.
  AppendCounts counts() const;

  // Returns the offset that the named source had when this writer took it over. It is empty for a
  // new source.
  const std::string& start_position() const;

 private:
  friend class Client;
  class BatchSender;
  explicit Writer(std::unique_ptr<BatchSender> sender);

  std::unique_ptr<BatchSender> sender_;
};

}  // namespace exampled
