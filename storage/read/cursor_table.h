// The storage of cursors and their states in the database. cursor.h has their rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/message_declarations.h"
#include "storage/collection/collection.h"
#include "storage/read/scan.h"

namespace exampled::storage {

// The cursors of one collection, within one transaction.
class CursorTable {
 public:
  CursorTable(Database& db, const Collection& collection) : db_(db), collection_(collection) {}

  // Returns the scan that Open would, but without a lease or the state, and changes nothing.
  StatusOr<Scan> Peek(const wire::Selection& selection, int64_t owner, int64_t now);
  StatusOr<Scan> Open(const wire::Selection& selection, int64_t owner, int64_t now);
  StatusOr<size_t> StateBytes(std::string_view name, int64_t owner);
  StatusOr<Scan> Resume(const wire::Selection& selection, int64_t owner);
  Status CheckLease(const ResumePoint& point);

  // `state_quota` bounds the total size of the states of the owner's cursors in this collection.
  Status Commit(const wire::CommitCursor& request, int64_t owner, int64_t now,
                uint64_t state_quota);
  Status Delete(std::string_view name, int64_t owner);
  Status Delete(int64_t id);
  // Drops every state, and fences out every reader. Returns whether there were any states.
  StatusOr<bool> DropStateAndFence();
  // Calls `tell` for each cursor that is damaged, or whose state is.
  Status Verify(absl::FunctionRef<void(int64_t id, const Status& damage)> tell);
  Status List(std::optional<int64_t> owner, wire::CursorList& list);

 private:
  Status SaveState(int64_t cursor, int64_t owner, std::string_view state, uint64_t quota);

  Database& db_;
  const Collection& collection_;
};

}  // namespace exampled::storage
