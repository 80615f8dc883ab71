// The storage of cursors' states, as checked blobs.
//
// A state of up to kMaxCursorStateBytes is one row of cursor_states, which its commit overwrites. A
// larger one is rows of state_parts, which are uploaded beforehand in short transactions. A cursor
// has two slots for those: an upload overwrites the state before last, and its commit switches
// slots. Deleting the old state instead would write as much again, to fill it with zeros.
#pragma once

#include <cstdint>
#include <string>

#include "storage/collection/collection_limits.h"
#include "storage/read/cursor.h"

namespace exampled::storage {

// A part's row has the id of its cursor above this many bits, and then its slot and its number.
inline constexpr int kStatePartBits = 17;

// The states of one collection's cursors, within one transaction. The caller saves any cursor that
// is changed. A call that is refused has changed nothing.
class StateTable {
 public:
  StateTable(Database& db, const Collection& collection) : db_(db), collection_(collection) {}

  // Stores a part of an upload by the reader with this lease. If `space_status` is an error, the
  // part has to fit where an old one was.
  Status Upload(Cursor& cursor, Owner owner, uint32_t reader, const wire::StatePart& part,
                const CollectionLimits& limits, int64_t age, const Status& space_status);
  // Replaces the cursor's state with the one that the commit has or names, if any.
  Status Commit(Cursor& cursor, Owner owner, const wire::CommitCursor& request,
                const CollectionLimits& limits);

  StatusOr<uint64_t> Size(const Cursor& cursor);
  // These two are for a state that is not large. Verify passes if there is no such state.
  StatusOr<std::string> Load(const Cursor& cursor);
  Status Verify(const Cursor& cursor);
  StatusOr<std::string> LoadPart(const Cursor& cursor, uint64_t offset);

  // Leaves every state and upload of the cursor to be purged, and returns whether there was any.
  StatusOr<bool> Drop(int64_t cursor);

 private:
  Status CheckLimit(uint64_t bytes, const CollectionLimits& limits) const;
  Status CheckQuota(int64_t cursor, Owner owner, uint64_t bytes, const CollectionLimits& limits);
  Status StartUpload(Cursor& cursor, uint32_t reader, const wire::StatePart& part, int64_t age);
  Status CommitSmall(Cursor& cursor, Owner owner, std::string_view state,
                     const CollectionLimits& limits);
  Status CommitLarge(Cursor& cursor, uint64_t id);
  Status DropParts(int64_t from, int64_t to);
  // Moves `blob` to the cursor's row of cursor_states.
  Status Seek(const Cursor& cursor, BlobReader& blob);

  Database& db_;
  const Collection& collection_;
};

}  // namespace exampled::storage
