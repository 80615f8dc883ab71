// Operations on a store that no daemon has open. Each builds a new database file beside the store's
// and swaps it in at the end, so a failure or a crash leaves the store as it was.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"

namespace exampled::storage {

// Replaces the store with a backup, unless the backup is damaged. Tokens that cover records newer
// than the backup are then refused.
Status Restore(const std::string& folder, const std::string& backup);

// Rebuilds the store from everything that can still be read, and returns a line for each thing that
// was dropped. Damaged records count as erased, so tokens and cursors stay valid.
StatusOr<std::vector<std::string>> Repair(const std::string& folder);

}  // namespace exampled::storage
