#include "storage/read/record_fetcher.h"

#include <algorithm>

#include "base/text.h"

namespace exampled::storage {
namespace {

// Where more records than this lie between two of a window, each of those is read alone.
constexpr uint64_t kMaxInterleaving = 32;

}  // namespace

StatusOr<std::span<const Record>> RecordFetcher::ReadWindow(std::span<const uint64_t> positions,
                                                            size_t max_bytes) {
  const bool dense = positions.back() - positions.front() < kMaxInterleaving * positions.size();
  window_.resize(positions.size());
  bytes_.clear();
  for (size_t i = 0; i < positions.size(); ++i) {
    Record& record = window_[i];
    if (constexpr size_t kGroup = DirectChunkReader::kPrefetched; !dense && i % kGroup == 0)
      Prefetch(positions.subspan(i, std::min(kGroup, positions.size() - i)));
    RETURN_IF_ERROR(Read(positions[i], record, dense ? positions.back() - positions[i] : 0));
    bytes_.append(record.example).append(record.producer_token);
    if (bytes_.size() <= max_bytes) continue;
    return InvalidArgument(
        "a window of {} has more than {}, which is all that the daemon's max_daemon_memory allows; "
        "ask for shorter windows",
        Plural(positions.size(), "record"), ByteSize(max_bytes));
  }
  // Only the sizes of the views are still good, so they are pointed at the copies.
  const char* next = bytes_.data();
  for (Record& record : window_) {
    for (std::string_view* view : {&record.example, &record.producer_token})
      *view = {std::exchange(next, next + view->size()), view->size()};
  }
  return window_;
}

}  // namespace exampled::storage
