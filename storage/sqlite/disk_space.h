#pragma once

#include <cstdint>
#include <string>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::storage {

struct DiskUsage {
  uint64_t store_bytes = 0;
  uint64_t free_bytes = 0;
  uint64_t capacity_bytes = 0;
};

// The store's disk space, which is allocated ahead of use so that a full disk can always be
// emptied.
//
// Removing anything takes a transaction, which takes room in the write-ahead log (WAL). So the WAL
// keeps a few megabytes allocated that no other program can take. That room can be used again after
// each checkpoint. A checkpoint cannot run out of room either, because the pages that it adds to
// the database were allocated before their transaction committed. Neither allocation shows in the
// files' sizes.
class DiskSpace {
 public:
  DiskSpace() = default;
  DiskSpace(const DiskSpace&) = delete;
  // Reserves the WAL's room again, since SQLite truncates the WAL when it closes.
  ~DiskSpace();

  // This object must outlive every connection, because closing any descriptor of the database file
  // drops SQLite's locks on it.
  Status Open(const std::string& database_path);

  // These two may be called from any thread.
  DiskUsage Usage() const;
  uint64_t FreeBytes() const;

  // The size of the WAL's reserve, if so little is free that another program might take that room
  // the moment it was let go. Otherwise 0.
  uint64_t WalBytesToKeep() const;

  // These two return RESOURCE_EXHAUSTED if the disk lacks the room.
  Status ReserveWal();
  Status GrowDatabase(uint64_t from, uint64_t bytes) const;

  // Call this after truncating the WAL, which gives its reserve back to the file system.
  void NoteWalTruncated() { wal_is_reserved_ = false; }

 private:
  uint64_t WalReserveBytes() const;

  Descriptor database_;
  Descriptor wal_;
  bool wal_is_reserved_ = false;
};

}  // namespace exampled::storage
