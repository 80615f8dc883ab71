#pragma once

#include <atomic>
#include <cstdint>

#include "storage/sqlite/disk_space.h"

namespace exampled::storage {

class StoreFile;

// What any thread may know about the store's disk while another thread is changing the store.
class StoreMonitor {
 public:
  StoreMonitor(const DiskSpace& space, const StoreFile& file) : space_(space), file_(file) {}

  DiskUsage Usage() const { return space_.Usage(); }

  // An error once a sync has failed. Nothing is written then, until the store is opened again.
  Status Writable() const;

  // With less free disk than this, adding records, collections, schemas or named sources is
  // RESOURCE_EXHAUSTED.
  void set_min_free(uint64_t bytes) { min_free_ = bytes; }
  uint64_t min_free() const { return min_free_; }
  bool IsShortOfRoom() const { return space_.FreeBytes() < min_free_; }

 private:
  const DiskSpace& space_;
  const StoreFile& file_;
  std::atomic<uint64_t> min_free_ = 0;
};

}  // namespace exampled::storage
