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

struct AppendCounts {
  uint64_t stored = 0;
  // Records whose token was already there.
  uint64_t duplicates = 0;
  uint64_t skipped = 0;
  // Those of the duplicates whose token belongs to a record that was erased or has expired. They
  // may be corrections, so `on_notice` is told too.
  uint64_t removed = 0;
};

// A record that the daemon would not store.
struct Refusal {
  // Among the records that the writer took, from 0.
  uint64_t index = 0;
  // As given to Append.
  std::string position;
  // Reads on from the record's name: "is not a valid tf.Example: ...".
  std::string reason;
};

struct WriterOptions {
  // The longest that a record waits for others to share its batch. Each batch costs a disk sync.
  std::chrono::milliseconds max_delay{10};
  // A batch is sent at once when it has this many records, or 512 KiB.
  uint32_t batch_records = kMaxBatchRecords;
  // Of records that the daemon has not acknowledged yet.
  size_t max_queued_bytes = 8 << 20;
  // Go on past a record that the daemon refuses, instead of stopping there.
  bool skip_invalid = false;
  // Called on the writer's own thread, and must not call the writer. With `skip_invalid`, for the
  // first 100 of each batch.
  std::function<void(const Refusal&)> on_refusal = {};
  // Called in the same way whenever the writer stops, for a producer that may be idle for long.
  std::function<void(const absl::Status&)> on_stop = {};
  // Names where the records come from, so that a later run can go on from this one's position. It
  // takes the source over from any other writer.
  std::string source = {};
};

// Appends in batches, on a thread and a connection of its own. If the daemon restarts, it sends
// again what was not acknowledged, and each record is stored once. Safe to use from several
// threads.
//
// A record that the daemon refuses stops the writer for good, with the records before it stored. A
// full disk, or a daemon that stays away past the client's `retry_for`, stops it with its queue
// intact: it tries again every second, and at the next Flush. While it is stopped, Append returns
// the reason.
class Writer {
 public:
  Writer(Writer&&) noexcept;
  Writer& operator=(Writer&&) noexcept;
  // Sends what is queued. Call Flush first to learn whether that worked.
  ~Writer();

  // Copies the record into the queue, waiting for room. A record over a limit fails at once and
  // leaves the writer as it was. `position` is where the source stands after this record.
  absl::Status Append(const RecordView& record, std::string_view position = {});

  // The same, but never waits for the daemon, the disk or room. With the queue full it returns
  // ResourceExhausted, and has not taken the record.
  absl::Status TryAppend(const RecordView& record, std::string_view position = {});

  // Moves the source on without a record, past input that gave none.
  absl::Status SetPosition(std::string_view position);

  // Returns OK once everything appended so far would survive a power cut.
  absl::Status Flush();

  // Of the records acknowledged so far.
  AppendCounts counts() const;

  // Where the named source stood when this writer took it over; empty if it is new.
  const std::string& start_position() const;

 private:
  friend class Client;
  class BatchSender;
  explicit Writer(std::unique_ptr<BatchSender> sender);

  std::unique_ptr<BatchSender> sender_;
};

}  // namespace exampled
