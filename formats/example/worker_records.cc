#include "formats/example/worker_records.h"

#include "base/names.h"
#include "base/text.h"
#include "formats/example/example.h"

namespace exampled {
namespace {

Status CheckOneRecord(const RecordView& record, bool ignore_tokens) {
  if (record.example) {
    RETURN_IF_ERROR(ValidateExample(*record.example));
  } else if (record.token.empty() && !ignore_tokens) {
    return InvalidArgument("has neither an example nor a token of the worker's own");
  }
  return CheckTokenSize(record.token.size());
}

}  // namespace

Status WorkerRecordCheck::Admit(RecordView& record) {
  if (ignore_tokens_ || record.token.starts_with(kMintedPrefix)) record.token = {};
  if (const Status status = CheckOneRecord(record, ignore_tokens_); !status.ok()) {
    return InvalidArgument("sent a bad record: record {} {}", Commas(admitted_), Message(status));
  }
  if (ignore_tokens_ || !record.token.empty()) {
    waiting_ = 0;
    waiting_bytes_ = 0;
  } else {
    waiting_bytes_ += record.example.value_or("").size();
    if (waiting_ == kMaxWaitingRecords || waiting_bytes_ > max_waiting_bytes_) {
      return ResourceExhausted(
          "sent {} ({}) in a row without a token; at most {} and {} may wait for one. Send a "
          "token or a marker more often, or set replace = true",
          Plural(waiting_ + 1, "record"), ByteSize(waiting_bytes_), Commas(kMaxWaitingRecords),
          ByteSize(max_waiting_bytes_));
    }
    ++waiting_;
  }
  ++admitted_;
  return OkStatus();
}

Status WorkerRecordCheck::Finish() const {
  if (waiting_ == 0) return OkStatus();
  return FailedPrecondition(
      "ended with {} after its last token, which cannot be stored because the next run would "
      "repeat them. End with a token or a marker, or set replace = true",
      Plural(waiting_, "record"));
}

}  // namespace exampled
