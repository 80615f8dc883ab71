#pragma once

#include <cstddef>
#include <string>

#include "base/status.h"

namespace exampled::storage {

// Each page in SQLite's log follows a header, which has a number other than 0 here if the page ends
// a commit.
inline constexpr size_t kLogFrameHeaderBytes = 24;
inline constexpr size_t kFrameCommitOffset = 4;

// SQLite takes a frame of its log that fails its checksum for the torn end, and drops all the rest
// without a word. But a commit is synced before the next is begun, so if one is begun further on,
// the frame was damaged later and acknowledged changes are at stake: that is DATA_LOSS. Damage in
// the log's header, or from the end of its last commit but one, cannot be told from a torn end.
//
// Call it before SQLite opens the database. That destroys the evidence, so the finding is kept in a
// file beside the log, until the database is replaced.
Status CheckLog(const std::string& database_path);

// After the database has been replaced.
void ForgetLogDamage(const std::string& database_path);

}  // namespace exampled::storage
