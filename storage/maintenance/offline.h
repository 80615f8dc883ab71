// Work on a store that no daemon has open. Each builds a new file beside the store's and swaps it
// in at the end, so a failure or a crash leaves the store as it was.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"

namespace exampled::storage {

// Replaces the store with a backup, if that is whole. Tokens from past the backup are then refused.
Status Restore(const std::string& folder, const std::string& backup);

// Keeps everything that can still be read, and returns a line for each thing that was dropped.
// Damaged records count as erased, so tokens and cursors stay right.
StatusOr<std::vector<std::string>> Repair(const std::string& folder);

}  // namespace exampled::storage
