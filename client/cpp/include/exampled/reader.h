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

struct ReadOptions {
  // At most this many records in a batch. A batch also ends once it passes 512 KiB.
  uint32_t batch_records = 256;
  std::optional<uint64_t> limit = {};
  // First run the collection's workers, and fail if one of them does.
  bool refresh = false;
  // Fail with FailedPrecondition unless the selection has this many records, counted once each.
  uint64_t min_records = 0;
};

// What every reader has. A reader has a connection of its own, and if the daemon restarts it goes
// on with no gap and no repeat. For one thread at a time, except Cancel.
class ReadState {
 public:
  ReadState(ReadState&&) noexcept;
  ReadState& operator=(ReadState&&) noexcept;
  ~ReadState();

  // An error is never the end of the data, and the end is never an error.
  const absl::Status& status() const;
  // Whether the range was read to its end, and not cut short by the limit or an error.
  bool finished() const;

  // Resumes after the last record handed out, never after one that was only fetched. Once
  // finished(), it is the end token, which opens the next range.
  std::string token() const;

  // Moves the selection's cursor to token(), with `state` in the same transaction.
  absl::Status Commit(std::optional<std::string_view> state = std::nullopt);

  // The state of the cursor's last commit that had one, as of when this reader opened. A follower
  // of a collection that does not exist yet has none, and fails with Aborted if there is one by the
  // time it opens.
  const std::optional<std::string>& cursor_state() const;

  // How many records there were to read at the start, as Client::Count gives it at the low level.
  int64_t cardinality() const;

  // Records that would have been delivered so far, had they not expired or been erased.
  uint64_t missed() const;

  // Ends the read with Cancelled. Safe from any thread, and in a signal handler.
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
// Records are views of the current batch: they last until the reader moves on to the next batch.
class Reader : public ReadState {
 public:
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

  // A second loop goes on where the first left off.
  Iterator begin() { return Iterator(this); }
  std::default_sentinel_t end() const { return {}; }

  // Null at the end and after an error.
  const RecordView* Next();

  // The next batch, or the rest of the current one. Absent at the end and after an error. It is
  // empty where the daemon only reports progress past filtered or removed records.
  std::optional<std::span<const RecordView>> NextBatch();

 private:
  friend class Client;
  using ReadState::ReadState;

  // Of the current batch.
  std::span<const RecordView> rest_;
};

}  // namespace exampled
