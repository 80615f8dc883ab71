#include <algorithm>

#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/text.h"
#include "daemon/handlers/batcher.h"
#include "daemon/handlers/row_details.h"
#include "exampled/proto/protocol.pb.h"
#include "formats/tensor/column_parser.h"
#include "formats/tensor/tensor_parser.h"
#include "ipc/frames.h"

namespace exampled::daemon {
namespace {

constexpr size_t kAlignment = 64;

Status TooLarge(size_t rows, const MemoryLimits& limits) {
  return InvalidArgument("the tensors of {} would pass {}; ask for smaller batches{}",
                         Plural(rows, "record"), ByteSize(limits.tensor_batch_bytes),
                         limits.tensor_batch_bytes < kMaxTensorBatchBytes
                             ? ", or raise the daemon's max_daemon_memory"
                             : "");
}

std::string_view BytesOf(std::span<const int64_t> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

// A Batcher that parses records into tensors according to a schema, or into columns without one.
class TensorBatcher : public Batcher {
 public:
  TensorBatcher(const wire::Request& request, FilteredScan& source, const MemoryLimits& limits,
                std::optional<Schema> schema)
      : Batcher(request, source, limits),
        skip_invalid_(request.read().tensors().skip_invalid()),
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
    if (parser_->rows() != 0) {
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
    if (parser_->rows() != 0) {
      const uint64_t projected = uint64_t{bytes()} * batch_records_ / parser_->rows();
      expected = bytes() > allowance_ ? projected : 0;
    } else {
      allowance_ = limits_.read_batch_bytes;
    }
    allowance_ =
        std::clamp<uint64_t>(expected + expected / 4, allowance_, limits_.tensor_batch_bytes);
    const size_t frames = std::max(allowance_, 2 * limits_.read_batch_bytes);
    return std::min(schema_bytes_ + 2 * std::max(allowance_, most_bytes_) + frames,
                    limits_.largest_allocation);
  }

  void Shrink() override {
    if (parser_->rows() != 0) return;
    parser_->Shrink();
    most_bytes_ = 0;
  }

 private:
  size_t bytes() const { return parser_->bytes() + details_.bytes(); }

  void ClearRows() {
    parser_->Clear();
    details_.Clear();
  }

  size_t DropBatch() override {
    const size_t rows = parser_->rows();
    ClearRows();
    batch_missed_ = batch_skipped_ = 0;
    return rows;
  }

  // Returns whether this turn has room for more.
  bool Add(storage::Reader& reader, const storage::Record& record, uint64_t credit) {
    if (const Status misfit = parser_->Add(record.example); !misfit.ok()) {
      if (skip_invalid_) {
        ++skipped_;
        return true;
      }
      refusal_ = InvalidArgument("the record with token {} {}",
                                 Quote(source_.scan().TokenOf(record)), Message(misfit));
      return false;
    }
    refusal_ = details_.Add(reader, source_.scan(), record);
    const size_t size = bytes();
    most_bytes_ = std::max(most_bytes_, std::min(size, limits_.tensor_batch_bytes));
    if (size > limits_.tensor_batch_bytes) refusal_ = TooLarge(parser_->rows(), limits_);
    if (!refusal_.ok()) {
      ClearRows();
      return false;
    }
    AdvanceResumePoint(source_.scan().plain() ? record.producer_token : "");
    --records_left_;
    if (parser_->rows() < batch_records_ && size <= full_bytes_ && !limit_reached())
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
    batch.set_rows(parser_->rows());
    storage::Mint(point_, *batch.mutable_token());
    batch.set_producer_token(producer_token_);
    batch.set_missed(std::exchange(batch_missed_, 0));
    batch.set_skipped(std::exchange(batch_skipped_, 0));

    std::vector<std::pair<size_t, std::string_view>> pieces;
    size_t size = 0;
    const auto add_piece = [&](std::string_view bytes) {
      const size_t begin = (size + kAlignment - 1) / kAlignment * kAlignment;
      size = begin + bytes.size();
      return pieces.emplace_back(begin, bytes).first;
    };
    const auto add_tensor = [&](const TensorView& view) {
      wire::Tensor& tensor = *batch.add_tensors();
      tensor.set_name(view.name.data(), view.name.size());
      tensor.set_dtype(static_cast<int32_t>(view.dtype));
      tensor.mutable_shape()->Add(view.shape.begin(), view.shape.end());
      tensor.set_data_begin(add_piece(view.data));
      tensor.set_data_size(view.data.size());
      if (view.dtype == DType::kString) tensor.set_offsets_begin(add_piece(BytesOf(view.offsets)));
    };
    if (parser_->rows() != 0) {
      std::ranges::for_each(parser_->tensors(), add_tensor);
      std::ranges::for_each(details_.tensors(), add_tensor);
    }

    std::string& frames = output_.frames;
    frames += EncodeFrame(reply_);
    AppendFixed(static_cast<uint32_t>(size), frames);
    const size_t start = frames.size();
    frames.reserve(start + size);
    for (const auto& [begin, bytes] : pieces)
      frames.append(start + begin - frames.size(), 0).append(bytes);
    NoteBatch(point_, parser_->rows());
    ClearRows();
  }

  const bool skip_invalid_;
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

Status Batcher::CheckTensorSize(const wire::Read& read, const MemoryLimits& limits,
                                const Schema& schema) {
  const size_t rows = read.batch_records();
  if (rows > kMaxBatchRecords) {
    return InvalidArgument("a batch may have at most {} records", Commas(kMaxBatchRecords));
  }
  return uint64_t{FixedRowBytes(schema)} * rows > limits.tensor_batch_bytes ? TooLarge(rows, limits)
                                                                            : OkStatus();
}

}  // namespace exampled::daemon
