#include "ipc/frames.h"

#include <algorithm>
#include <tuple>

#include <absl/functional/function_ref.h>
#include <exampled/limits.h>
#include <google/protobuf/io/coded_stream.h>

#include "base/bytes.h"
#include "base/protobuf.h"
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

// A request may take this much more memory than its size once it is parsed. That is enough for the
// most tokens that it may have.
constexpr uint64_t kMaxRequestGrowth = 80 * kMaxBatchRecords;
constexpr uint64_t kShortFieldGrowth = 40;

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

bool IsBody(uint32_t tag, const google::protobuf::Message& message) {
  const int number = static_cast<int>(tag >> 3);
  if (tag != Tag(number)) return false;
  const auto* const field = message.GetDescriptor()->FindFieldByNumber(number);
  return field != nullptr && field->containing_oneof() != nullptr;
}

// The parser of one frame. It leaves a batch's records where they lie, and gives protobuf the other
// fields one by one, so that nothing is copied twice.
class FrameParser {
 public:
  FrameParser(bool is_reply, std::vector<RecordView>& records)
      : is_reply_(is_reply), records_(records) {}

  // `batch` makes the message's body the one whose number is `batch_field`, and returns it.
  Status Parse(std::string_view body, google::protobuf::Message& message, uint32_t batch_field,
               absl::FunctionRef<google::protobuf::Message*()> batch) {
    message.Clear();
    records_.clear();
    FieldReader field(body);
    for (std::string_view before = body; field.Next(); before = field.rest()) {
      if (field.tag() == Tag(batch_field)) {
        RETURN_IF_ERROR(ParseBatch(field.bytes(), *batch()));
        continue;
      }
      // The body is a oneof, so a later body replaces the batch, as it would in protobuf's parser.
      if (!records_.empty() && IsBody(field.tag(), message)) {
        records_.clear();
        producer_tokens_ = 0;
      }
      RETURN_IF_ERROR(Merge(WholeField(before, field), 0, message));
    }
    return field.ok() ? OkStatus() : Malformed();
  }

  Status ParseBatch(std::string_view bytes, google::protobuf::Message& batch) {
    FieldReader field(bytes, 1);
    for (std::string_view before = bytes; field.Next(); before = field.rest()) {
      if (field.tag() == Tag(kRecordsField)) {
        if (records_.size() == kMaxBatchRecords) return TooMany();
        if (!ParseRecord(field.bytes(), records_.emplace_back())) return Malformed();
      } else if (is_reply_ && field.tag() == Tag(kProducerTokensField)) {
        if (producer_tokens_ == records_.size()) return Malformed();
        records_[producer_tokens_++].producer_token = field.bytes();
      } else {
        RETURN_IF_ERROR(Merge(WholeField(before, field), 1, batch));
      }
    }
    return field.ok() ? OkStatus() : Malformed();
  }

 private:
  // `depth` is the number of messages that enclose `into`.
  Status Merge(std::string_view field, int depth, google::protobuf::Message& into) {
    if (!is_reply_) {
      // Measuring a short field would cost more time than it could save memory.
      parsed_bytes_ += field.size() < 256 ? kShortFieldGrowth * field.size()
                                          : ParsedSize(field, *into.GetDescriptor());
      field_bytes_ += field.size();
      if (parsed_bytes_ > field_bytes_ + kMaxRequestGrowth) return TooMany();
    }
    google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(field.data()),
                                                 static_cast<int>(field.size()));
    input.SetRecursionLimit(FieldReader::kMaxDepth - depth);
    return into.MergeFromCodedStream(&input) ? OkStatus() : Malformed();
  }

  const bool is_reply_;
  std::vector<RecordView>& records_;
  size_t producer_tokens_ = 0;
  // The fields given to protobuf so far: their size, and an estimate of the memory that they take.
  uint64_t field_bytes_ = 0;
  uint64_t parsed_bytes_ = 0;
};

void FinishHeader(size_t frame, std::string& to) {
  Put(static_cast<uint32_t>(to.size() - frame - kFrameHeaderBytes), &to[frame]);
}

}  // namespace

std::string EncodeFrame(const google::protobuf::MessageLite& message) {
  std::string frame(kFrameHeaderBytes, 0);
  // Serializing fails only for a message of over 2 GiB.
  std::ignore = message.AppendToString(&frame);
  FinishHeader(0, frame);
  return frame;
}

Status ParseRequest(std::string_view body, wire::Request& request,
                    std::vector<RecordView>& records) {
  RETURN_IF_ERROR(
      FrameParser(false, records).Parse(body, request, wire::Request::kAppendFieldNumber, [&] {
        return request.mutable_append();
      }));
  size_t items = request.get().tokens_size() + request.commit_cursor().tokens_size() +
                 request.log_events().events_size();
  for (const wire::CommitCursor& commit : request.commit_cursors().commits())
    items += 1 + commit.tokens_size();
  return items > kMaxBatchRecords ? TooMany() : OkStatus();
}

Status ParseReply(std::string_view body, wire::Reply& reply, std::vector<RecordView>& records) {
  return FrameParser(true, records).Parse(body, reply, wire::Reply::kBatchFieldNumber, [&] {
    return reply.mutable_batch();
  });
}

Status ParseRecords(std::string_view encoded, std::vector<RecordView>& records) {
  wire::Append others;
  return FrameParser(false, records).ParseBatch(encoded, others);
}

void EncodeRecord(const RecordView& record, std::string& to) {
  const size_t example = record.example ? FieldSize(record.example->size()) : 0;
  const size_t token = record.token.empty() ? 0 : FieldSize(record.token.size());
  const size_t start = to.size();
  // The string grows in one call, because each append to it has a fixed cost.
  to.resize(start + FieldSize(example + token));
  const auto put = [](uint32_t field, size_t size, char* at) {
    return PutVarint(size, PutVarint(Tag(field), at));
  };
  char* end = put(kRecordsField, example + token, &to[start]);
  if (example != 0)
    end = std::copy_n(record.example->data(), record.example->size(),
                      put(kExampleField, record.example->size(), end));
  if (token != 0)
    std::copy_n(record.token.data(), record.token.size(),
                put(kTokenField, record.token.size(), end));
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
  std::ignore = rest_of_body.AppendToString(&to);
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
