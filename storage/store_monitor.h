#pragma once

#include <atomic>
#include <cstdint>

#include "storage/sqlite/disk_space.h"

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

 private:
  const DiskSpace& space_;
  const StoreFile& file_;
  std::atomic<uint64_t> min_free_ = 0;
};

}  // namespace exampled::storage
