#include "ipc/frames.h"

#include <array>

#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/text.h"
#include "base/wire_format.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled {
namespace {

constexpr uint32_t kIdField = 1;
constexpr uint32_t kRecordsField = 1;
constexpr uint32_t kExampleField = wire::TrainingExampleRecord::kTrainingExampleFieldNumber;
constexpr uint32_t kTokenField = wire::TrainingExampleRecord::kResumptionTokenFieldNumber;
constexpr uint32_t kProducerTokensField = wire::RecordBatch::kProducerTokensFieldNumber;
static_assert(wire::Append::kRecordsFieldNumber == kRecordsField);
static_assert(wire::RecordBatch::kRecordsFieldNumber == kRecordsField);

// A body's length is filled in last, as a varint padded to this size. Protobuf allows padding.
constexpr size_t kBodyLengthBytes = 4;

Status Malformed() { return InvalidArgument("the frame is not a message of this protocol"); }

Status TooMany() {
  return InvalidArgument("a frame may hold at most {} records or tokens", Commas(kMaxBatchRecords));
}

bool ParseRecord(std::string_view bytes, RecordView& record) {
  FieldReader field(bytes, 2);
  while (field.Next()) {
    if (field.tag() == Tag(kExampleField)) record.example = field.bytes();
    if (field.tag() == Tag(kTokenField)) record.token = field.bytes();
  }
  return field.ok();
}

// Returns the current field with its tag. `before` is what field.rest() was before that field.
std::string_view WholeField(std::string_view before, const FieldReader& field) {
  return before.substr(0, before.size() - field.rest().size());
}

// Moves a batch's records to `records`, and its other fields to `others`.
Status SplitBatch(std::string_view batch, bool is_reply, std::vector<RecordView>& records,
                  size_t& producer_tokens, std::string& others) {
  FieldReader field(batch, 1);
  for (std::string_view before = batch; field.Next(); before = field.rest()) {
    if (field.tag() == Tag(kRecordsField)) {
      if (records.size() == kMaxBatchRecords) return TooMany();
      if (!ParseRecord(field.bytes(), records.emplace_back())) return Malformed();
    } else if (is_reply && field.tag() == Tag(kProducerTokensField)) {
      if (producer_tokens == records.size()) return Malformed();
      records[producer_tokens++].producer_token = field.bytes();
    } else {
      others += WholeField(before, field);
    }
  }
  return field.ok() ? OkStatus() : Malformed();
}

bool IsBody(uint32_t tag, const google::protobuf::Message& message) {
  const int number = static_cast<int>(tag >> 3);
  if (tag != Tag(number)) return false;
  const auto* const field = message.GetDescriptor()->FindFieldByNumber(number);
  return field != nullptr && field->containing_oneof() != nullptr;
}

Status Parse(std::string_view body, uint32_t batch_field, bool is_reply,
             google::protobuf::Message& message, std::vector<RecordView>& records) {
  records.clear();
  std::string envelope;
  size_t inner_fields = 0;
  size_t producer_tokens = 0;
  FieldReader field(body);
  for (std::string_view before = body; field.Next(); before = field.rest()) {
    if (field.tag() == Tag(batch_field)) {
      std::string others;
      RETURN_IF_ERROR(SplitBatch(field.bytes(), is_reply, records, producer_tokens, others));
      AppendField(batch_field, others, envelope);
      continue;
    }
    // The body is a oneof, so a later body replaces the batch, as it would in protobuf's parser.
    if (!records.empty() && IsBody(field.tag(), message)) {
      records.clear();
      producer_tokens = 0;
    }
    // A field of two bytes can become a whole std::string, so a request's field count is limited.
    for (FieldReader inner(field.bytes()); !is_reply && inner.Next();) {
      if (++inner_fields > kMaxBatchRecords) return TooMany();
    }
    envelope += WholeField(before, field);
  }
  return field.ok() && message.ParseFromString(envelope) ? OkStatus() : Malformed();
}

void FinishHeader(size_t frame, std::string& to) {
  Put(static_cast<uint32_t>(to.size() - frame - kFrameHeaderBytes), &to[frame]);
}

}  // namespace

std::string EncodeFrame(const google::protobuf::MessageLite& message) {
  std::string frame(kFrameHeaderBytes, 0);
  message.AppendToString(&frame);
  FinishHeader(0, frame);
  return frame;
}

Status ParseRequest(std::string_view body, wire::Request& request,
                    std::vector<RecordView>& records) {
  return Parse(body, wire::Request::kAppendFieldNumber, false, request, records);
}

Status ParseReply(std::string_view body, wire::Reply& reply, std::vector<RecordView>& records) {
  return Parse(body, wire::Reply::kBatchFieldNumber, true, reply, records);
}

Status ParseRecords(std::string_view encoded, std::vector<RecordView>& records) {
  std::string others;
  size_t producer_tokens = 0;
  return SplitBatch(encoded, false, records, producer_tokens, others);
}

void EncodeRecord(const RecordView& record, std::string& to) {
  const size_t example = record.example ? FieldSize(record.example->size()) : 0;
  const size_t token = record.token.empty() ? 0 : FieldSize(record.token.size());
  // The headers are appended in one call, because each append to a string has a fixed cost.
  std::array<char, 24> headers;
  const auto put = [](uint32_t field, size_t size, char* at) {
    return PutVarint(size, PutVarint(Tag(field), at));
  };
  char* end = put(kRecordsField, example + token, headers.data());
  if (example != 0) end = put(kExampleField, record.example->size(), end);
  to.append(headers.data(), end - headers.data()).append(record.example.value_or(""));
  if (token == 0) return;
  end = put(kTokenField, record.token.size(), headers.data());
  to.append(headers.data(), end - headers.data()).append(record.token);
}

size_t BeginFrame(int body_field, std::string& to) {
  const size_t frame = to.size();
  to.append(kFrameHeaderBytes, 0);
  AppendVarint(Tag(body_field), to);
  to.append(kBodyLengthBytes, 0);
  return frame;
}

void EndFrame(size_t frame, uint64_t id, const google::protobuf::MessageLite& rest_of_body,
              std::string& to) {
  rest_of_body.AppendToString(&to);
  std::string_view after_tag = std::string_view(to).substr(frame + kFrameHeaderBytes);
  uint64_t tag = 0;
  TakeVarint(after_tag, tag);
  char* digit = &to[to.size() - after_tag.size()];
  size_t length = after_tag.size() - kBodyLengthBytes;
  for (size_t i = 1; i <= kBodyLengthBytes; ++i, length >>= 7) {
    *digit++ = static_cast<char>((length & 0x7f) | (i < kBodyLengthBytes ? 0x80 : 0));
  }
  AppendVarint(Tag(kIdField, WireType::kVarint), to);
  AppendVarint(id, to);
  FinishHeader(frame, to);
}

void ToWire(const Status& status, wire::Error& error) {
  const std::string_view message = Message(status);
  error.set_code(static_cast<int32_t>(status.code()));
  error.set_message(IsUtf8(message) ? std::string(message) : Printable(message));
}

Status FromWire(const wire::Error& error) {
  const auto code = error.code() == 0 ? StatusCode::kUnknown : StatusCode{error.code()};
  return {code, error.message()};
}

}  // namespace exampled
