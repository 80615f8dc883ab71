// Replacements, which are records that were appended to correct others.
//
// A replacement has a position of its own, so cursors see it as new. It takes over the producer's
// token of the record that it replaced, and a row here leads to and from the first record of that
// line. So the old tokens still find a record, and a read after them still resumes at the old
// place. A line's rows stay for as long as its last record does, or that one's retired token.
#pragma once

#include <cstdint>

#include "storage/collection/collection.h"

namespace exampled::storage {

// The replacements in one collection, within one transaction.
class Replacements {
 public:
  Replacements(Database& db, const Collection& collection) : db_(db), collection_(collection.id) {}

  // Returns whether the record at this position is a replacement. It is quick for rising positions.
  StatusOr<bool> Contains(uint64_t position) {
    return plain_.Contains(position) ? false : Search(position);
  }

  // These return the position of the first record in a line, and of the last. For a record that has
  // no part in one, both return its own.
  StatusOr<uint64_t> OriginalOf(uint64_t position);
  StatusOr<uint64_t> LatestOf(uint64_t position);

  // Call this before the old record is removed.
  Status Add(uint64_t old_position, uint64_t new_position);
  // Deletes the lines that end in these removed records, unless their tokens are still remembered.
  Status Forget(Range removed);

 private:
  StatusOr<bool> Search(uint64_t position);

  Database& db_;
  int64_t collection_;
  // Positions that are known to have no replacement.
  Range plain_;
};

}  // namespace exampled::storage
