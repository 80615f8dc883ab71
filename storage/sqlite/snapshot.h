// Copy-on-write snapshots of the database's file, for backups.
//
// A snapshot is read from front to back while changes and checkpoints go on. Before a checkpoint
// overwrites a page that has not been read yet, the page is saved in a temporary file. So a
// snapshot takes room for each page once, however often the page changes and however slowly it is
// read.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/descriptor.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

inline constexpr std::string_view kBackupOutOfRoom =
    "was given up because the store's disk is too full to keep the pages that changed meanwhile";

// One copy of the database that is in progress. Only the store's thread may read it, but any thread
// may destroy it.
class Snapshot {
 public:
  Snapshot(Database& db, uint64_t bytes) : db_(db), bytes_(bytes) {}

  uint64_t bytes() const { return bytes_; }
  // Fills `to`, whose size must be a whole number of pages, with the next bytes. Returns ABORTED if
  // the snapshot has been cancelled.
  Status Read(std::span<char> to);
  // Returns whether any page that was read failed its checksum.
  bool damaged() const { return damaged_; }

 private:
  friend class Snapshots;

  // Saves the pages that the snapshot still needs among the bytes from `begin` up to `end`.
  void Save(uint64_t begin, uint64_t end, const std::string& temporary_path);
  void Cancel(std::string_view reason);

  Database& db_;
  const uint64_t bytes_;
  uint64_t read_until_ = 0;
  bool damaged_ = false;
  Status cancelled_;
  // The temporary file, which is unlinked, and a map from each saved page's byte offset in the
  // database to its byte offset in that file.
  Descriptor saved_;
  std::unordered_map<uint64_t, uint64_t> saved_at_;
};

// The snapshots of one database. It must not outlive the connection.
class Snapshots {
 public:
  Snapshots(Database& db, std::string temporary_path);
  Snapshots(const Snapshots&) = delete;
  ~Snapshots();

  // Starts a snapshot. The write-ahead log must have been checkpointed, and `bytes` is the size of
  // the database.
  std::shared_ptr<Snapshot> Take(uint64_t bytes);
  // Cancels every snapshot, and frees its disk space. `reason` continues a sentence that starts
  // with "the backup".
  void Cancel(std::string_view reason);
  // Returns the disk space that the saved pages take.
  uint64_t saved_bytes() const;

 private:
  Database& db_;
  const std::string temporary_path_;
  std::vector<std::weak_ptr<Snapshot>> snapshots_;
};

}  // namespace exampled::storage
