// The API for reading records. Client::Read creates a Reader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <absl/status/status.h>
#include <exampled/record_view.h>

namespace exampled {

// How a read is delivered. A Selection says which records it covers.
struct ReadOptions {
  // The largest number of records in a batch. A batch also ends once it exceeds 512 KiB.
  uint32_t batch_records = 256;
  // If this is set, the read stops after that many records.
  std::optional<uint64_t> limit = {};
  // Runs the collection's workers before the read starts. If one of them fails, so does the read.
  bool refresh = false;
  // The read fails with FailedPrecondition if the selection has fewer records than this. Each
  // record counts once, whatever the epochs and shards.
  uint64_t min_records = 0;
};

// The base class of Reader and TensorReader, which holds a read's status and its resume point.
//
// A reader has its own connection. If the daemon restarts, the reader reconnects and continues
// without skipping or repeating a record. Use it from one thread at a time, except for Cancel.
class ReadState {
 public:
  ReadState(ReadState&&) noexcept;
  ReadState& operator=(ReadState&&) noexcept;
  ~ReadState();

  // Returns the error that ended the read, or OK. Check it when the records stop: reaching the end
  // of the data is not an error, and an error does not mean that all the data was read.
  const absl::Status& status() const;
  // Returns true if the range was read to its end, and not cut short by the limit or an error.
  bool finished() const;

  // Returns a token for Selection::after that resumes right after the last record returned to the
  // caller. Records that were only prefetched do not count. Once finished() is true, this is the
  // end token: a read that starts after it opens the next range.
  std::string token() const;

  // Moves the selection's cursor to token(). If `state` is given, it is stored with the cursor in
  // the same transaction. Fails with FailedPrecondition if the selection has no cursor, and with
  // Aborted if this reader has been fenced out.
  absl::Status Commit(std::optional<std::string_view> state = std::nullopt);

  // Returns the state that was last committed with the cursor, as of when this read opened.
  //
  // A read that follows a collection which does not exist yet opens later, and has no state until
  // then. If you call this before it opens, and another reader commits a state in the meantime, the
  // read fails with Aborted.
  const std::optional<std::string>& cursor_state() const;

  // Returns how many records there were to read at the start. Like Client::Count with
  // CountLevel::kLow, it may return kInfiniteCardinality or kUnknownCardinality.
  int64_t cardinality() const;

  // Returns how many records the read has missed so far because they had expired or been erased.
  uint64_t missed() const;

  // Returns the number of records in each window, or 0 if the read has no windows.
  uint32_t window_length() const;

  // Ends the read with Cancelled. It is safe to call from any thread, and from a signal handler.
  void Cancel() const;

 protected:
  friend class Client;
  class Stream;
  explicit ReadState(std::unique_ptr<Stream> stream);

  std::unique_ptr<Stream> stream_;
};

// A stream of records:
//
//   for (const RecordView& record : reader) Train(*record.example);
//   if (!reader.status().ok()) ...
//
// A RecordView points into the current batch, and is valid until the reader fetches the next batch.
class Reader : public ReadState {
 public:
  // A single-pass iterator, for use in a range-based for loop.
  class Iterator {
   public:
    using value_type = RecordView;
    using difference_type = std::ptrdiff_t;

    const RecordView& operator*() const { return *record_; }
    const RecordView* operator->() const { return record_; }
    Iterator& operator++() {
      record_ = reader_->Next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return record_ == nullptr; }

   private:
    friend class Reader;
    explicit Iterator(Reader* reader) : reader_(reader), record_(reader->Next()) {}

    Reader* reader_;
    const RecordView* record_;
  };

  // Consumes the next record, so a second loop continues where the first one stopped.
  Iterator begin() { return Iterator(this); }
  std::default_sentinel_t end() const { return {}; }

  // Returns the next record, or null at the end and after an error.
  const RecordView* Next();

  // Returns the rest of the current batch, or else the next batch. Returns nullopt at the end and
  // after an error. A batch is empty if the daemon only reports progress past records that were
  // filtered out or removed.
  // A batch of windows has the records of one after another.
  std::optional<std::span<const RecordView>> NextBatch();

  // Takes the place of Next in a read of windows. Only a window's last record has a token, which
  // resumes after the window. The result is empty at the end and after an error.
  std::span<const RecordView> NextWindow();

 private:
  friend class Client;
  using ReadState::ReadState;

  // The records of the current batch that have not been returned yet.
  std::span<const RecordView> rest_;
};

}  // namespace exampled
