#include "cli/train/backlog.h"

#include <unistd.h>

#include <algorithm>

namespace exampled::cli {

Status Backlog::Refresh() {
  StatusOr<std::vector<CursorInfo>> cursors = client_.ListCursors(collection_);
  if (absl::IsNotFound(cursors.status())) {
    records_ = 0;
    return OkStatus();
  }
  RETURN_IF_ERROR(cursors.status());
  const auto found = std::ranges::find_if(*cursors, [this](const CursorInfo& cursor) {
    return cursor.name == cursor_ && cursor.owner_uid == ::geteuid();
  });
  if (found == cursors->end()) {
    ASSIGN_OR_RETURN(records_, client_.Count(collection_, {}, CountLevel::kScan));
    return OkStatus();
  }
  // A count of a replay would be of all its records, and not of the new ones.
  if (found->options.where.empty() || found->options.replay || found->behind <= 0) {
    records_ = found->behind < 0 ? UINT64_MAX : found->behind;
  } else if (found->behind != behind_ || found->committed != committed_) {
    ASSIGN_OR_RETURN(records_, client_.Count(collection_, {.cursor = cursor_}, CountLevel::kScan));
  }
  behind_ = found->behind;
  committed_ = found->committed;
  return OkStatus();
}

}  // namespace exampled::cli
