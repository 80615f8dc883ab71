#pragma once

#include <cstddef>
#include <string>

#include "base/status.h"

namespace exampled::storage {

// Each page in SQLite's write-ahead log (WAL) follows a frame header. The header's u32 at
// kFrameCommitOffset is nonzero if the page ends a commit.
inline constexpr size_t kWalFrameHeaderBytes = 24;
inline constexpr size_t kFrameCommitOffset = 4;

// Returns DATA_LOSS if the WAL is damaged in a way that would lose acknowledged commits.
//
// SQLite takes a frame that fails its checksum for a torn write at the end of the WAL, and silently
// drops all the rest. But each commit is synced before the next begins. So if another commit begins
// further on, the frame was damaged after it was written. Damage in the WAL's header, or from the
// end of its second-to-last commit on, cannot be told from a torn write.
//
// Call this before SQLite opens the database. Opening destroys the evidence, so the finding is kept
// in a file beside the WAL until the database is replaced.
Status CheckWal(const std::string& database_path);

// Deletes the file in which CheckWal keeps its finding. Call it after replacing the database.
void ClearWalDamage(const std::string& database_path);

}  // namespace exampled::storage
