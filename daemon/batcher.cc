#include "daemon/batcher.h"

#include <algorithm>
#include <limits>

#include <exampled/limits.h>

#include "exampled/proto/protocol.pb.h"
#include "proto/frames.h"
#include "proto/wire_format.h"

namespace exampled::daemon {
namespace {

constexpr size_t kDefaultBatchRecords = 256;

// After this many turns without a full batch, the client gets what there is, if only a token.
constexpr int kMostQuietTurns = 8;

constexpr uint32_t kProducerTokens = wire::RecordBatch::kProducerTokensFieldNumber;

}  // namespace

Batcher::Batcher(uint64_t id, const wire::Read& read, FilteredScan& source)
    : id_(id),
      source_(source),
      batch_records_(read.batch_records() == 0
                         ? kDefaultBatchRecords
                         : std::min<size_t>(read.batch_records(), kMaxBatchRecords)),
      records_left_(read.has_limit() ? read.limit() : std::numeric_limits<uint64_t>::max()),
      reported_step_(source.scan().place.step) {}

Status Batcher::Produce(storage::Reader& reader, uint64_t credit) {
  Status status =
      source_.Advance(reader, [&](const storage::Record& record) { return Add(record, credit); });
  const storage::Scan& scan = source_.scan();
  const bool due = !status.ok() || scan.caught_up || ++quiet_turns_ > kMostQuietTurns;
  // At the end of a range the end token reports the progress.
  const bool moved = scan.place.step != reported_step_ && (scan.follow || !scan.caught_up);
  if (due && (records_ != 0 || scan.missed != 0 || moved)) FinishBatch();
  return status;
}

bool Batcher::Add(const storage::Record& record, uint64_t credit) {
  std::string& frames = output_.frames;
  const storage::Scan& scan = source_.scan();
  if (records_ == 0) BeginFrame(wire::Reply::kBatchFieldNumber, frames);
  // A backlog fills the whole turn, so its room is taken at once.
  if (frames.size() > kMaxTokenBytes) frames.reserve(kReadBatchBytes + 2 * kMaxExampleBytes);
  const bool own_token = scan.plain() && !record.producer_token.empty();
  if (!own_token) storage::Mint(scan.place, minted_);
  EncodeRecord({record.example, own_token ? record.producer_token : minted_}, frames);
  if (!own_token && (!record.producer_token.empty() || !producer_tokens_.empty())) {
    for (size_t i = producer_tokens_.empty() ? records_ : 0; i > 0; --i) {
      AppendField(kProducerTokens, {}, producer_tokens_);
    }
    AppendField(kProducerTokens, record.producer_token, producer_tokens_);
  }
  ++records_;
  --records_left_;
  const size_t batch_bytes = frames.size() - batch_start_ + producer_tokens_.size();
  if (records_ < batch_records_ && batch_bytes < kReadBatchBytes && !limit_reached()) return true;
  FinishBatch();
  // Stops where another batch like this one would take the turn past its size.
  return output_.batches < credit && frames.size() + batch_bytes <= kReadBatchBytes &&
         !limit_reached();
}

void Batcher::FinishBatch() {
  std::string& frames = output_.frames;
  storage::Scan& scan = source_.scan();
  if (records_ == 0) BeginFrame(wire::Reply::kBatchFieldNumber, frames);
  frames += producer_tokens_;
  wire::RecordBatch rest;
  rest.set_token(scan.Token());
  rest.set_missed(std::exchange(scan.missed, 0));
  EndFrame(batch_start_, id_, rest, frames);
  ++output_.batches;
  batch_start_ = frames.size();
  records_ = 0;
  producer_tokens_.clear();
  quiet_turns_ = 0;
  reported_step_ = scan.place.step;
}

Batcher::Output Batcher::Take() {
  if (output_.batches == 0) return {};
  Output taken = std::exchange(output_, {.frames = output_.frames.substr(batch_start_)});
  taken.frames.resize(std::exchange(batch_start_, 0));
  // What waits for a slow client is counted by its size, so it must not hold much more than that.
  if (taken.frames.size() < taken.frames.capacity() / 4) taken.frames.shrink_to_fit();
  return taken;
}

}  // namespace exampled::daemon
