#include "storage/index/index_memory.h"

#include "base/text.h"

namespace exampled::storage {

Status IndexMemory::Share::Resize(size_t bytes) {
  // The difference wraps around if the share shrinks, and so does the sum.
  const size_t added = bytes - bytes_;
  if ((memory_.used_ += added) <= memory_.limit_ || bytes <= bytes_) {
    bytes_ = bytes;
    return OkStatus();
  }
  memory_.used_ -= added;
  return ResourceExhausted(
      "the indexes and priorities that are in use would take more than {}; raise the daemon's "
      "max_daemon_memory, or keep or select fewer records",
      ByteSize(memory_.limit_));
}

}  // namespace exampled::storage
