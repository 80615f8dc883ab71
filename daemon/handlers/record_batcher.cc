#include <algorithm>

#include <exampled/limits.h>

#include "daemon/handlers/batcher.h"
#include "daemon/handlers/record_frame.h"

namespace exampled::daemon {
namespace {

// A Batcher that encodes records directly into their frame.
class RecordBatcher : public Batcher {
 public:
  RecordBatcher(const wire::Request& request, FilteredScan& source, const MemoryLimits& limits)
      : Batcher(request, source, limits) {}

  Status Produce(storage::Reader& reader, uint64_t credit) override {
    Status status =
        source_.Advance(reader, [&](const storage::Record& record) { return Add(record, credit); });
    const bool due = !status.ok() || ShouldFlush();
    if (due && output_.batches < credit && (records_ != 0 || HasProgress())) FinishBatch();
    return status;
  }

  Output Take() override {
    if (output_.batches == 0) return {};
    Output taken = std::exchange(output_, {.frames = output_.frames.substr(batch_start_)});
    taken.frames.resize(std::exchange(batch_start_, 0));
    // Backpressure counts unsent frames by size, so their capacity must not be much larger.
    if (taken.frames.size() < taken.frames.capacity() / 4) taken.frames.shrink_to_fit();
    return taken;
  }

  size_t held() const override { return output_.frames.capacity() + frame_.held(); }

  size_t PlanTurn() override { return std::max(held(), turn_bytes()) + window_bytes_; }

 private:
  // The output of one turn is limited to this size, which is enough for any single batch.
  size_t turn_bytes() const { return limits_.read_batch_bytes + 2 * kMaxExampleBytes; }

  size_t DropBatch() override {
    output_.frames.resize(batch_start_);
    frame_.Clear();
    return std::exchange(records_, 0);
  }

  // Returns whether this turn has room for more.
  bool Add(const storage::Record& record, uint64_t credit) {
    std::string& frames = output_.frames;
    const storage::Scan& scan = source_.scan();
    // A backlog will fill the whole turn, so we reserve all of that space at once.
    if (frames.size() > kMaxTokenBytes) frames.reserve(turn_bytes());
    for (size_t i = 1; i < scan.window.size(); ++i)
      frame_.Add({scan.window[i - 1].example, {}, scan.window[i - 1].producer_token}, frames);
    if (scan.DeliversOwnToken(record)) {
      frame_.Add({record.example, record.producer_token}, frames);
    } else {
      storage::Mint(scan.point, minted_);
      frame_.Add({record.example, minted_, record.producer_token}, frames);
    }
    ++records_;
    --records_left_;
    const size_t batch_bytes = frames.size() - batch_start_ + frame_.pending_bytes();
    if (records_ < batch_records_ && batch_bytes < limits_.read_batch_bytes && !limit_reached() &&
        frame_.records() + scan.window.size() <= kMaxBatchRecords)
      return true;
    FinishBatch();
    // Stops where another batch like this one would take the turn past its size.
    return output_.batches < credit && frames.size() + batch_bytes <= turn_bytes() &&
           !limit_reached();
  }

  void FinishBatch() {
    std::string& frames = output_.frames;
    storage::Scan& scan = source_.scan();
    wire::RecordBatch rest;
    rest.set_token(scan.Token());
    rest.set_missed(std::exchange(scan.missed, 0));
    frame_.End(batch_start_, id_, rest, frames);
    NoteBatch(scan.point, std::exchange(records_, 0));
    batch_start_ = frames.size();
  }

  // These describe the batch being filled, which is at the end of `output_.frames`.
  size_t batch_start_ = 0;
  size_t records_ = 0;
  RecordFrame frame_;
  std::string minted_;
};

}  // namespace

std::unique_ptr<Batcher> Batcher::OfRecords(const wire::Request& request, FilteredScan& source,
                                            const MemoryLimits& limits) {
  return std::make_unique<RecordBatcher>(request, source, limits);
}

}  // namespace exampled::daemon
