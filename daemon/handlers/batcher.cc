#include "daemon/handlers/batcher.h"

#include <algorithm>
#include <limits>

#include <exampled/limits.h>

#include "exampled/proto/protocol.pb.h"

namespace exampled::daemon {
namespace {

constexpr size_t kDefaultBatchRecords = 256;
constexpr int kMaxQuietTurns = 8;

size_t BatchRecords(const wire::Read& read) {
  if (read.batch_records() == 0) return kDefaultBatchRecords;
  return std::min<size_t>(read.batch_records(), kMaxBatchRecords);
}

}  // namespace

Batcher::Batcher(const wire::Request& request, FilteredScan& source, const MemoryLimits& limits)
    : id_(request.id()),
      source_(source),
      limits_(limits),
      batch_records_(BatchRecords(request.read())),
      // A window is gathered in a buffer that grows by doubling, and then copied into its batch.
      window_bytes_(
          3 * std::min<uint64_t>(limits.window_bytes,
                                 uint64_t{source.scan().spec.window_length()} * kMaxExampleBytes)),
      records_left_(request.read().has_limit() ? request.read().limit()
                                               : std::numeric_limits<uint64_t>::max()),
      reported_(source.scan().point) {}

void Batcher::End(wire::ReadEnded& ended) const {
  const storage::Scan& scan = source_.scan();
  ended.set_range_finished(scan.finished());
  ended.set_token(scan.finished() ? scan.EndToken() : scan.Token());
  ended.set_missed(scan.missed);
  ended.set_skipped(skipped_);
}

void Batcher::Rewind() {
  storage::Scan& scan = source_.scan();
  records_left_ += DropBatch();
  scan.point = reported_;
  scan.missed = skipped_ = 0;
}

bool Batcher::ShouldFlush() {
  return source_.scan().caught_up || ++turns_without_batch_ > kMaxQuietTurns;
}

bool Batcher::HasProgress() const {
  return source_.scan().point.step != reported_.step && !source_.scan().finished();
}

void Batcher::NoteBatch(const storage::ResumePoint& point, size_t records) {
  ++output_.batches;
  output_.records += records;
  turns_without_batch_ = 0;
  reported_ = point;
}

}  // namespace exampled::daemon
