#include "cli/train/backlog.h"

#include <unistd.h>

#include <algorithm>

#include "exampled/proto/protocol.pb.h"

namespace exampled::cli {

Status Backlog::Refresh() {
  wire::Request request;
  request.mutable_list_cursors()->set_collection(collection_);
  const StatusOr<Received> received = channel_.Call(request);
  if (absl::IsNotFound(received.status())) {
    records_ = 0;
    return OkStatus();
  }
  RETURN_IF_ERROR(received.status());
  const auto& cursors = received->reply.cursors().cursors();
  const auto found = std::find_if(cursors.begin(), cursors.end(), [this](const auto& cursor) {
    return cursor.name() == cursor_ && cursor.owner_uid() == ::geteuid();
  });
  if (found == cursors.end()) return Count(false);
  // A count of a replay would be of all its records, and not of the new ones.
  if (found->options().where().empty() || found->options().replay() || found->behind() <= 0) {
    records_ = found->behind() < 0 ? UINT64_MAX : found->behind();
  } else if (found->behind() != behind_ || found->consumed() != consumed_) {
    RETURN_IF_ERROR(Count(true));
  }
  behind_ = found->behind();
  consumed_ = found->consumed();
  return OkStatus();
}

Status Backlog::Count(bool through_cursor) {
  wire::Request request;
  wire::Count& count = *request.mutable_count();
  count.set_collection(collection_);
  count.set_scan(true);
  if (through_cursor) count.mutable_selection()->set_cursor(cursor_);
  ASSIGN_OR_RETURN(const Received received, channel_.Call(request));
  records_ = received.reply.counted().cardinality();
  return OkStatus();
}

}  // namespace exampled::cli
