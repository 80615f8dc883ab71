#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "storage/sqlite/disk_space.h"
#include "storage/sqlite/totals.h"

namespace exampled::storage {

class StoreFile;

// A view of the store's disk that any thread may use while another thread is changing the store.
class StoreMonitor {
 public:
  StoreMonitor(const DiskSpace& space, const StoreFile& file) : space_(space), file_(file) {}

  DiskUsage Usage() const { return space_.Usage(); }

  // Returns an error once a sync has failed. Nothing more is written until the store is reopened.
  Status Writable() const;

  // When the disk has fewer free bytes than this, adding records, collections, schemas or named
  // sources fails with RESOURCE_EXHAUSTED.
  void set_min_free(uint64_t bytes) { min_free_ = bytes; }
  uint64_t min_free() const { return min_free_; }
  bool IsShortOfRoom() const { return space_.FreeBytes() < min_free_; }

  // Returns how many records retention has removed from collections of this name since the store
  // was opened.
  uint64_t ExpiredRecords(const std::string& collection) const;

  // Returns nullopt until Store::CountTotals has been called. From then on, it keeps up with
  // commits.
  std::optional<Totals> totals() const;

 private:
  friend class Store;
  void AddExpired(const std::map<std::string, uint64_t>& records);
  void SetTotals(std::optional<Totals> totals);
  void AddToTotals(Totals added);

  const DiskSpace& space_;
  const StoreFile& file_;
  std::atomic<uint64_t> min_free_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, uint64_t> expired_;
  std::optional<Totals> totals_;
};

}  // namespace exampled::storage
