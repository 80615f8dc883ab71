// The storage of cursors in the database. cursor.h has their rules, and state_table.h their states.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/message_declarations.h"
#include "storage/collection/collection.h"
#include "storage/collection/collection_limits.h"
#include "storage/read/scan.h"

namespace exampled::storage {

// The cursors of one collection, within one transaction.
class CursorTable {
 public:
  CursorTable(Database& db, const Collection& collection) : db_(db), collection_(collection) {}

  // Returns the scan that Open would, but without a lease or the state, and changes nothing.
  StatusOr<Scan> Peek(Indexes& indexes, const wire::Selection& selection, int64_t owner,
                      int64_t now);
  StatusOr<Scan> Open(Indexes& indexes, const wire::Selection& selection, int64_t owner,
                      int64_t now, bool with_state);
  StatusOr<uint64_t> StateBytes(std::string_view name, int64_t owner);
  StatusOr<Scan> Resume(const wire::Selection& selection, int64_t owner);
  Status CheckLease(const ResumePoint& point);

  // See StateTable::Upload.
  Status Upload(const wire::UploadState& request, int64_t owner, const CollectionLimits& limits,
                int64_t age, const Status& space_status);
  // Returns UNAVAILABLE if the cursor no longer has this state.
  StatusOr<std::string> ReadStatePart(const LargeState& state, uint64_t offset);

  Status Delete(std::string_view name, int64_t owner);
  Status Delete(int64_t id);
  // Drops every state, and fences out every reader. Returns whether there were any states.
  StatusOr<bool> DropStateAndFence();
  // Calls `tell` for each cursor that is damaged, or whose state is. It does not read large states,
  // but returns them.
  StatusOr<std::vector<LargeState>> Verify(
      absl::FunctionRef<void(int64_t id, const Status& damage)> tell);
  Status List(std::optional<int64_t> owner, wire::CursorList& list);

 private:
  Database& db_;
  const Collection& collection_;
};

// Makes all of these commits or none, in any collections. Only the first may have a state, and
// `limits` are those of its collection.
Status CommitCursors(Database& db, std::span<const wire::CommitCursor* const> commits,
                     int64_t owner, int64_t now, const CollectionLimits& limits);

}  // namespace exampled::storage
