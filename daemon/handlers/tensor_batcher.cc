#include <algorithm>

#include <exampled/limits.h>

#include "base/text.h"
#include "daemon/handlers/batcher.h"
#include "daemon/handlers/row_details.h"
#include "daemon/handlers/tensor_frames.h"
#include "exampled/proto/protocol.pb.h"
#include "formats/tensor/column_parser.h"
#include "formats/tensor/tensor_parser.h"

namespace exampled::daemon {
namespace {

Status TooLarge(size_t rows, uint32_t window_length, const MemoryLimits& limits) {
  return TensorsTooLarge(Plural(rows, window_length == 0 ? "record" : "window"), limits);
}

// A Batcher that parses records into tensors according to a schema, or into columns without one.
class TensorBatcher : public Batcher {
 public:
  TensorBatcher(const wire::Request& request, FilteredScan& source, const MemoryLimits& limits,
                std::optional<Schema> schema)
      : Batcher(request, source, limits),
        skip_invalid_(request.read().tensors().skip_invalid()),
        window_length_(source.scan().spec.window_length()),
        schema_bytes_(schema ? SchemaBytes(*schema) : 0),
        full_bytes_(schema ? SIZE_MAX : limits.read_batch_bytes),
        parser_(schema ? std::make_unique<TensorParser>(*std::move(schema),
                                                        request.read().tensors().typed_arrays())
                       : MakeColumnParser()),
        details_(request.read()) {}

  Status Produce(storage::Reader& reader, uint64_t credit) override {
    Status status = source_.Advance(
        reader, [&](const storage::Record& record) { return Add(reader, record, credit); });
    status.Update(refusal_);
    if (rows() != 0) {
      // Only the last batch may be short, however long the next record takes to arrive.
      if (!status.ok() || source_.scan().finished()) FinishBatch();
    } else if (status.ok() && ShouldFlush() && output_.batches < credit && HasProgress()) {
      AdvanceResumePoint({});
      FinishBatch();
    }
    return status;
  }

  Output Take() override { return std::exchange(output_, {}); }

  // The parser keeps its buffers, which grow by doubling.
  size_t held() const override { return schema_bytes_ + 2 * most_bytes_; }

  // A batch's size is expected to be the last one's. If the batch outgrows that, its rows so far
  // say what to expect.
  size_t PlanTurn() override {
    uint64_t expected = last_batch_bytes_;
    if (rows() != 0) {
      const uint64_t projected = uint64_t{bytes()} * batch_records_ / rows();
      expected = bytes() > allowance_ ? projected : 0;
    } else {
      allowance_ = limits_.read_batch_bytes;
    }
    allowance_ =
        std::clamp<uint64_t>(expected + expected / 4, allowance_, limits_.tensor_batch_bytes);
    const size_t frames = std::max(allowance_, 2 * limits_.read_batch_bytes);
    return std::min(schema_bytes_ + 2 * std::max(allowance_, most_bytes_) + frames + window_bytes_,
                    limits_.largest_allocation);
  }

  void Shrink() override {
    if (rows() != 0) return;
    parser_->Shrink();
    most_bytes_ = 0;
  }

 private:
  size_t rows() const { return details_.rows(); }
  size_t bytes() const { return parser_->bytes() + details_.bytes(); }

  void ClearRows() {
    parser_->Clear();
    details_.Clear();
  }

  size_t DropBatch() override {
    const size_t dropped = rows();
    ClearRows();
    batch_missed_ = batch_skipped_ = 0;
    return dropped;
  }

  // Adds all the records of the window that is being visited, or none.
  Status AddWindow() {
    auto& parser = static_cast<TensorParser&>(*parser_);
    const size_t rows_before = parser.rows();
    const size_t bytes_before = parser.bytes();
    for (const storage::Record& record : source_.scan().window) {
      const Status misfit = parser.Add(record.example);
      if (misfit.ok()) continue;
      parser.Truncate(rows_before, bytes_before);
      return InvalidArgument("has a record that {}", Message(misfit));
    }
    return OkStatus();
  }

  // Returns whether this turn has room for more.
  bool Add(storage::Reader& reader, const storage::Record& record, uint64_t credit) {
    if (const Status misfit = window_length_ == 0 ? parser_->Add(record.example) : AddWindow();
        !misfit.ok()) {
      if (skip_invalid_) {
        ++skipped_;
        return true;
      }
      refusal_ =
          InvalidArgument("the {} with token {} {}", window_length_ == 0 ? "record" : "window",
                          Quote(source_.scan().TokenOf(record)), Message(misfit));
      return false;
    }
    refusal_ = details_.Add(reader, source_.scan(), record);
    const size_t size = bytes();
    most_bytes_ = std::max(most_bytes_, std::min(size, limits_.tensor_batch_bytes));
    if (size > limits_.tensor_batch_bytes) refusal_ = TooLarge(rows(), window_length_, limits_);
    if (!refusal_.ok()) {
      ClearRows();
      return false;
    }
    AdvanceResumePoint(source_.scan().DeliversOwnToken(record) ? record.producer_token : "");
    --records_left_;
    if (rows() < batch_records_ && size <= full_bytes_ && !limit_reached())
      return size <= allowance_;
    last_batch_bytes_ = size;
    FinishBatch();
    return output_.batches < credit &&
           output_.frames.size() + last_batch_bytes_ <= limits_.read_batch_bytes &&
           !limit_reached();
  }

  // Advances the batch's resume point to the scan's, and adds the records that were missed or
  // skipped on the way to the batch's counts.
  void AdvanceResumePoint(std::string_view producer_token) {
    point_ = source_.scan().point;
    producer_token_ = producer_token;
    batch_missed_ += std::exchange(source_.scan().missed, 0);
    batch_skipped_ += std::exchange(skipped_, 0);
  }

  void FinishBatch() {
    reply_.set_id(id_);
    wire::TensorBatch& batch = *reply_.mutable_tensors();
    batch.Clear();
    batch.set_rows(rows());
    storage::Mint(point_, *batch.mutable_token());
    batch.set_producer_token(producer_token_);
    batch.set_missed(std::exchange(batch_missed_, 0));
    batch.set_skipped(std::exchange(batch_skipped_, 0));

    TensorFrames frames(reply_);
    if (rows() != 0) {
      frames.Add(parser_->tensors(), window_length_);
      frames.Add(details_.tensors());
    }
    frames.AppendTo(output_.frames);
    NoteBatch(point_, rows());
    ClearRows();
  }

  const bool skip_invalid_;
  const uint32_t window_length_;
  const size_t schema_bytes_;
  // A batch ends once it is larger than this, however few rows it has.
  const size_t full_bytes_;
  // The parser's peak size in bytes since it last shrank.
  size_t most_bytes_ = 0;
  size_t last_batch_bytes_ = 0;
  // The size of batch that memory has been reserved for. A turn ends when the batch passes it.
  size_t allowance_ = 0;
  std::unique_ptr<BatchParser> parser_;
  RowDetailTensors details_;
  Status refusal_;
  // These describe the batch being filled, as of its last record.
  storage::ResumePoint point_;
  std::string producer_token_;
  uint64_t batch_missed_ = 0;
  uint64_t batch_skipped_ = 0;
  wire::Reply reply_;
};

}  // namespace

std::unique_ptr<Batcher> Batcher::OfTensors(const wire::Request& request, FilteredScan& source,
                                            const MemoryLimits& limits,
                                            std::optional<Schema> schema) {
  return std::make_unique<TensorBatcher>(request, source, limits, std::move(schema));
}

size_t Batcher::SchemaBytes(const Schema& schema) {
  constexpr size_t kColumnBytes = 1024;
  return schema.features.size() * kColumnBytes +
         2 * (ToBinary(schema).size() + FixedRowBytes(schema));
}

Status Batcher::CheckSchema(const wire::Read& read, uint32_t window_length,
                            const MemoryLimits& limits, const Schema& schema) {
  const size_t rows = read.batch_records();
  if (rows > kMaxBatchRecords) {
    return InvalidArgument("a batch may have at most {} records", Commas(kMaxBatchRecords));
  }
  for (const SchemaFeature& feature : schema.features) {
    if (window_length == 0 || (feature.fixed && !feature.list)) continue;
    return InvalidArgument(
        "windows are stacked into [rows, length, ...], so feature {} needs a fixed length; give it "
        "one, or leave it out of the read's schema",
        Quote(feature.key));
  }
  const uint64_t records =
      uint64_t{rows} * std::clamp<uint32_t>(window_length, 1, kMaxWindowLength);
  if (FixedRowBytes(schema) * records <= limits.tensor_batch_bytes) return OkStatus();
  return TooLarge(rows, window_length, limits);
}

}  // namespace exampled::daemon
