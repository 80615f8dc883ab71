// The stored format: the tables, their migrations, and how their rows are laid out in pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "storage/sqlite/sql.h"

namespace exampled::storage {

inline constexpr char kDatabaseFile[] = "store.db";

inline constexpr uint32_t kApplicationId = 0x6578'6d70;  // "exmp"

inline constexpr size_t kPageBytes = 8192;
// The rest of a page is its checksum. See page_checksum.h.
inline constexpr size_t kUsableBytes = kPageBytes - 4;

// A checkpoint is due once the write-ahead log has this many pages.
inline constexpr int kCheckpointPages = (8 << 20) / kPageBytes;

// Bytes inside B-tree pages survive deletion, as stale copies left by rebalancing; bytes in
// overflow pages do not. A row that has only an id and a blob of PaddedSize() keeps at most
// kLocalBytes of the blob in its B-tree page, so whatever must be erasable starts after them. The
// figures follow from SQLite's file format: the least local payload, less the row's header of five
// bytes or six.
inline constexpr size_t kLocalBytes = (kUsableBytes - 12) * 32 / 255 - 23 - 5;
inline constexpr size_t kOverflowBytes = kUsableBytes - 4;

constexpr size_t PaddedSize(size_t erasable_bytes) {
  return kLocalBytes + (erasable_bytes / kOverflowBytes + 1) * kOverflowBytes - 1;
}

// A table that is sorted by collection and position packs both into its rowid; see Key().
inline constexpr int kPositionBits = 44;
inline constexpr uint64_t kPositionLimit = (uint64_t{1} << kPositionBits) - 1;
inline constexpr int64_t kCollectionLimit = int64_t{1} << (63 - kPositionBits);

constexpr int64_t Key(int64_t collection, uint64_t position) {
  return collection << kPositionBits | static_cast<int64_t>(position);
}
constexpr uint64_t PositionOf(int64_t key) { return key & kPositionLimit; }

// Returns whether the table's long values have checksums of their own. See CheckedOverflow.
bool HasOwnChecksums(std::string_view table);

// One change of the stored format. Format N is the result of applying the first N migrations to an
// empty database. A migration that has been released never changes.
struct Migration {
  const char* sql;
  // A release that knows fewer migrations than this must refuse to open the result.
  int64_t oldest_compatible;
};
std::span<const Migration> Migrations();

// Returns the store's format number. Refuses a file that is not a store, or that needs a release
// with more than `known` migrations.
StatusOr<int64_t> CheckVersion(Database& db, size_t known = Migrations().size());

// Turns a new database into an empty store, and sets up its connection for writing.
Status Initialize(Database& db);

// Sets up the writing connection, and migrates the store to the latest format in one transaction.
// It changes nothing in a file that CheckVersion refuses.
Status PrepareForWriting(Database& db, std::span<const Migration> migrations = Migrations());

// Takes the store out of SQLite's full auto-vacuum mode, if ShrinkSome has left it in that.
Status RestoreIncrementalVacuum(Database& db);

Status PrepareForReading(Database& db);

}  // namespace exampled::storage
