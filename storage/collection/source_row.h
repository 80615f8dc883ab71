// The stored state of a source. storage/append/sources.h has the rules that change it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/collection/owner.h"
#include "storage/sqlite/sql.h"

namespace exampled::storage {

// A copy of a row of the sources table, without the name of its collection.
struct SourceRow {
  Owner owner = 0;
  std::string name;
  bool anonymous = false;
  uint64_t lease = 0;
  uint64_t sequence = 0;
  std::string offset;
  // The totals of its batches' AppendCounts.
  uint64_t stored = 0;
  uint64_t duplicates = 0;
  uint64_t skipped = 0;
  uint64_t removed = 0;
  // The store's age when it was last used, and the run of the daemon and the connection that stored
  // its last batch.
  int64_t last_used = 0;
  uint64_t run = 0;
  uint64_t connection = 0;
};

// These use the table alone. A source that is in its collection's tail is newer there.
StatusOr<std::optional<SourceRow>> LoadSourceRow(Database& db, std::string_view collection,
                                                 Owner owner, std::string_view name);
Status SaveSourceRow(Database& db, std::string_view collection, const SourceRow& source);

}  // namespace exampled::storage
