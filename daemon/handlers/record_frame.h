#pragma once

#include <string>

#include <exampled/record_view.h>

#include "base/wire_format.h"
#include "exampled/proto/protocol.pb.h"
#include "ipc/frames.h"

namespace exampled::daemon {

// An encoder of one RecordBatch at a time, which writes straight into its frame.
class RecordFrame {
 public:
  // Adds a record to the batch at the end of `frames`, and begins that batch if it is the first.
  void Add(const RecordView& record, std::string& frames) {
    if (records_ == 0) BeginFrame(wire::Reply::kBatchFieldNumber, frames);
    EncodeRecord(record, frames);
    if (!record.producer_token.empty() || !producer_tokens_.empty()) {
      for (size_t i = producer_tokens_.empty() ? records_ : 0; i > 0; --i)
        AppendField(kProducerTokens, {}, producer_tokens_);
      AppendField(kProducerTokens, record.producer_token, producer_tokens_);
    }
    ++records_;
  }

  // Ends the batch, which may be empty, with the other fields of its message. `start` is where it
  // begins in `frames`.
  void End(size_t start, uint64_t id, const wire::RecordBatch& rest, std::string& frames) {
    if (records_ == 0) BeginFrame(wire::Reply::kBatchFieldNumber, frames);
    frames += producer_tokens_;
    EndFrame(start, id, rest, frames);
    Clear();
  }

  void Clear() {
    records_ = 0;
    producer_tokens_.clear();
  }

  size_t records() const { return records_; }
  // Returns the size of what is held here, and is not in the frame yet.
  size_t pending_bytes() const { return producer_tokens_.size(); }
  size_t held() const { return producer_tokens_.capacity(); }

 private:
  static constexpr uint32_t kProducerTokens = wire::RecordBatch::kProducerTokensFieldNumber;

  size_t records_ = 0;
  std::string producer_tokens_;
};

}  // namespace exampled::daemon
