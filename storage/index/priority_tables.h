#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>
#include <vector>

#include "storage/index/priority_table.h"

namespace exampled::storage {

// The tables of priorities that are in memory. Any thread may use it.
class PriorityTables {
 public:
  explicit PriorityTables(IndexMemory& memory) : memory_(memory) {}

  // Take this lock before beginning a transaction in which you call Get, and hold it while you use
  // the table. That way no table is shown an older state of the store than it has seen.
  std::unique_lock<std::mutex> Lock() { return std::unique_lock(mutex_); }
  // Returns the table, loaded and up to date.
  StatusOr<PriorityTable*> Get(Database& db, const Collection& collection, Owner owner);

  // Frees the tables that have no unsaved changes. This and the methods below take the lock.
  void FreeSaved();

  // Writes about `max_bytes` of the priorities that had changed by the last call with `begin` set,
  // and returns how much it wrote. Call EndSave after the transaction.
  StatusOr<int64_t> Save(Database& db, bool begin, int64_t max_bytes);
  void EndSave(bool committed);

 private:
  // The id and the identity's family of a collection, and a user.
  using Key = std::tuple<int64_t, uint32_t, Owner>;
  struct Entry {
    std::unique_ptr<PriorityTable> table;
    // The blocks that are due to be saved, and those that the open transaction has saved.
    std::set<uint64_t> due;
    std::vector<uint64_t> saving;
  };

  void FreeSavedExcept(const Entry* spared);

  IndexMemory& memory_;
  std::mutex mutex_;
  std::map<Key, Entry> tables_;
};

}  // namespace exampled::storage
