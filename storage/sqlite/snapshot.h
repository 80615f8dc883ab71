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

// One copy in progress. Only the store's thread may read it, but any may destroy it.
class Snapshot {
 public:
  Snapshot(Database& db, uint64_t bytes) : db_(db), bytes_(bytes) {}

  uint64_t bytes() const { return bytes_; }
  // Fills `to` with the next bytes, which must be whole pages. ABORTED if it has been cancelled.
  Status Read(std::span<char> to);
  // Whether any page that was read fails its checksum.
  bool damaged() const { return damaged_; }

 private:
  friend class Snapshots;

  // Saves the pages that it still needs among the bytes from `begin` up to `end`.
  void Save(uint64_t begin, uint64_t end, const std::string& temporary_path);
  void Cancel(std::string_view reason);

  Database& db_;
  const uint64_t bytes_;
  uint64_t read_until_ = 0;
  bool damaged_ = false;
  Status cancelled_;
  // The temporary file has no name. The map is from a page's offset in the database to that in it.
  Descriptor saved_;
  std::unordered_map<uint64_t, uint64_t> saved_at_;
};

// The snapshots of one database. It must not outlive the connection.
class Snapshots {
 public:
  Snapshots(Database& db, std::string temporary_path);
  Snapshots(const Snapshots&) = delete;
  ~Snapshots();

  // The log must have been checkpointed, and `bytes` is the size of the database.
  std::shared_ptr<Snapshot> Take(uint64_t bytes);
  // Ends them all, and frees their room. `reason` reads on from "the backup".
  void Cancel(std::string_view reason);
  // The disk space that they take.
  uint64_t saved_bytes() const;

 private:
  Database& db_;
  const std::string temporary_path_;
  std::vector<std::weak_ptr<Snapshot>> snapshots_;
};

}  // namespace exampled::storage
