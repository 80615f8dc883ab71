#include "daemon/workers/worker_stream.h"

#include <algorithm>

#include "base/text.h"
#include "base/wire_format.h"
#include "exampled/proto/worker.pb.h"

namespace exampled::daemon {
namespace {

using Output = wire::TrainingExamplesOutput;
using Record = wire::TrainingExampleRecord;

constexpr size_t kBufferBytes = 64 << 10;

Status Garbage() {
  return InvalidArgument("sent garbage: a frame that is not a TrainingExamplesOutput");
}

bool IsMessage(std::string_view bytes) {
  FieldReader field(bytes, 1);
  while (field.Next()) {
  }
  return field.ok();
}

}  // namespace

WorkerStream::WorkerStream(bool ignore_tokens, CommitRecords commit, size_t max_batch_bytes)
    : commit_(commit),
      max_frame_bytes_(max_batch_bytes),
      max_waiting_bytes_(std::min(max_batch_bytes, kMaxWaitingBytes)),
      decoder_(max_frame_bytes_, kBufferBytes),
      check_(ignore_tokens, max_waiting_bytes_) {}

Status WorkerStream::Received(size_t bytes) {
  decoder_.Received(bytes);
  while (!end_) {
    const StatusOr<std::optional<ipc::Frame>> next = decoder_.Next();
    if (!next.ok()) {
      return InvalidArgument(
          "sent an oversized frame, or garbage in place of a frame's length; the limit is {} bytes",
          Commas(max_frame_bytes_));
    }
    const std::optional<ipc::Frame>& frame = *next;
    if (!frame) break;
    RETURN_IF_ERROR(TakeFrame(frame->bytes()));
  }
  return OkStatus();
}

Status WorkerStream::TakeFrame(std::string_view body) {
  bool has_records = false;
  std::optional<std::string> end;
  FieldReader field(body);
  while (field.Next()) {
    if (field.tag() == Tag(Output::kEndFieldNumber)) {
      if (!IsMessage(field.bytes())) return Garbage();
      // As in protobuf, a second `end` field is merged into the first, and so cannot hide its
      // error.
      (end ? *end : end.emplace()) += field.bytes();
    }
    if (field.tag() != Tag(Output::kRecordsFieldNumber)) continue;
    has_records = true;
    RETURN_IF_ERROR(TakeRecord(field.bytes()));
  }
  if (!field.ok() || (!has_records && !end)) return Garbage();
  return end ? TakeEnd(*end) : OkStatus();
}

Status WorkerStream::TakeRecord(std::string_view encoded) {
  RecordView record;
  FieldReader part(encoded, 1);
  while (part.Next()) {
    if (part.tag() == Tag(Record::kResumptionTokenFieldNumber)) record.token = part.bytes();
    if (part.tag() == Tag(Record::kTrainingExampleFieldNumber)) record.example = part.bytes();
  }
  if (!part.ok()) return Garbage();
  if (held_.size() == kMaxBatchRecords || bytes_.size() > max_waiting_bytes_) {
    RETURN_IF_ERROR(Commit());
  }
  RETURN_IF_ERROR(check_.Admit(record));
  if (!record.example && record.token.empty()) return OkStatus();
  Held& held = held_.emplace_back(Held{.token_bytes = record.token.size()});
  if (record.example) {
    held.example_bytes = record.example->size();
    bytes_ += *record.example;
  }
  bytes_ += record.token;
  return OkStatus();
}

Status WorkerStream::TakeEnd(std::string_view encoded) {
  wire::WorkerEnd end;
  if (!end.ParseFromArray(encoded.data(), static_cast<int>(encoded.size()))) return Garbage();
  end_ = end.has_error_code() ? Aborted("failed with error code {}", end.error_code())
                              : check_.Finish();
  return OkStatus();
}

Status WorkerStream::Commit() {
  if (!committed_.ok() || !can_commit()) return committed_;
  std::vector<RecordView> records(held_.size() - check_.waiting());
  size_t used = 0;
  const auto take = [&](size_t bytes) {
    return std::string_view(bytes_).substr(std::exchange(used, used + bytes), bytes);
  };
  for (size_t i = 0; i < records.size(); ++i) {
    const Held& held = held_[i];
    if (held.example_bytes) records[i].example = take(*held.example_bytes);
    records[i].token = take(held.token_bytes);
  }
  committed_ = commit_(records);
  held_.erase(held_.begin(), held_.begin() + std::ssize(records));
  bytes_.erase(0, used);
  return committed_;
}

}  // namespace exampled::daemon
