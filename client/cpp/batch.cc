#include "client/cpp/batch.h"

#include <algorithm>

#include <exampled/limits.h>

#include "exampled/proto/protocol.pb.h"
#include "ipc/frames.h"

namespace exampled {
namespace {

// A batch of this size is full. The daemon merges waiting batches into one commit, so larger
// batches would save nothing, and would reduce the overlap between sending and storing.
constexpr size_t kFullBytes = 512 << 10;

}  // namespace

Batch::Batch(uint64_t first_index, size_t max_records)
    : first_index_(first_index),
      max_records_(std::clamp<size_t>(max_records, 1, kMaxBatchRecords)) {
  BeginFrame(wire::Request::kAppendFieldNumber, frame_);
  records_end_ = frame_.size();
}

void Batch::Add(const RecordView& record, std::string_view offset) {
  // A batch that has got this far is likely to fill, and growing in steps would copy it again.
  if (frame_.size() > kFullBytes / 8) frame_.reserve(kFullBytes + 2 * kMaxExampleBytes);
  EncodeRecord(record, frame_);
  records_end_ = frame_.size();
  offsets_ += offset;
  offset_ = offset;
  ends_.push_back({static_cast<uint32_t>(records_end_), static_cast<uint32_t>(offsets_.size())});
}

void Batch::Truncate(size_t records) {
  offset_ = OffsetAfter(records - 1);
  ends_.resize(records);
  records_end_ = ends_.back().in_frame;
  offsets_.resize(ends_.back().in_offsets);
}

std::string_view Batch::Frame(wire::Append& header) {
  header.mutable_source()->set_position(offset_);
  frame_.resize(records_end_);
  EndFrame(0, header.source().sequence(), header, frame_);
  return frame_;
}

std::string_view Batch::OffsetAfter(size_t record) const {
  const size_t begin = record == 0 ? 0 : ends_[record - 1].in_offsets;
  return std::string_view(offsets_).substr(begin, ends_[record].in_offsets - begin);
}

bool Batch::full() const { return bytes() >= kFullBytes || records() == max_records_; }

size_t Batch::bytes() const { return records_end_ + offsets_.size() + records() * sizeof(End); }

}  // namespace exampled
