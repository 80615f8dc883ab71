#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "exampled/proto/protocol.pb.h"
#include "storage/sqlite/sql.h"
#include "storage/store.h"
#include "tests/support/files.h"

namespace exampled::storage {

using Strings = std::vector<std::string>;

// A real store with a clock that the test sets. Its examples may be any bytes, and the value of any
// feature is their first byte, or missing if that is a minus sign.
struct TestStore {
  TestStore();

  void Close();
  void Reopen();
  // Advances both clocks.
  void Pass(int64_t ms) { now += ms, uptime += ms; }
  // Purges all that was removed, shrinks the file, and truncates the write-ahead log.
  void PurgeRemoved() const;
  void Compact() const;
  // Applies retention until nothing is left to do, and returns how many records it removed.
  uint64_t Expire(const CollectionLimits& retention) const;
  void Erase(absl::FunctionRef<bool(const Record&)> should_remove) const;
  std::vector<std::string> Problems() const;
  // Returns the size of the store's file once it has been purged.
  uint64_t BytesAfterPurge() const;
  // Returns how many pages the commits of `work` write to the log.
  uint64_t PagesWritten(absl::FunctionRef<void()> work) const;
  // Closes the store, and inverts two bytes of its file at the first place that has `text`. That is
  // more than a repair can correct.
  void Ruin(std::string_view text);
  // Opens another connection to the store's file, for inspecting or damaging its tables.
  std::unique_ptr<Database> Sql() const;

  // Makes one change in a transaction of its own.
  Status Write(absl::FunctionRef<Status(Writer&)> change) const;
  // `request` is an Append in text format, for the collection "c" unless it says otherwise.
  StatusOr<wire::Appended> Append(const std::vector<RecordView>& records,
                                  const std::string& request = "") const;
  // Appends the examples in batches of `batch_size`.
  void AppendAll(const Strings& examples, size_t batch_size = 1000) const;
  // `selection` is in text format.
  StatusOr<Scan> Plan(const std::string& selection = "") const;
  // Adds the rest of the scan's examples to `examples`, up to any error.
  Status Drain(Scan& scan, Strings& examples) const;
  StatusOr<Strings> Read(const std::string& selection = "") const;

  Scratch scratch;
  // Append applies these.
  CollectionLimits limits;
  // Reopen applies this.
  uint64_t index_memory = 64 << 20;
  std::atomic<int64_t> now = 1'800'000'000'000;
  std::atomic<int64_t> uptime = 0;
  std::unique_ptr<Store> store;
  std::unique_ptr<Reader> reader;
};

}  // namespace exampled::storage
