// What arrives on a socket. The input is tried as a stream of frames, and as the body of a request,
// a reply and a worker's output, where protobuf's parser is the judge.
#include "ipc/frames.h"

#include <algorithm>

#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/crc32c.h"
#include "base/names.h"
#include "daemon/workers/worker_stream.h"
#include "exampled/proto/worker.pb.h"
#include "formats/example/example.h"
#include "ipc/frame_decoder.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

using Records = google::protobuf::RepeatedPtrField<wire::TrainingExampleRecord>;

std::string Framed(std::string_view body) {
  std::string frame;
  AppendFixed(static_cast<uint32_t>(body.size()), frame);
  return frame.append(body);
}

// However the bytes arrive, a frame comes out as soon as it is whole.
void CheckDecoder(std::string_view stream) {
  constexpr size_t kLargest = 300;
  const uint32_t dice = Crc32c(stream);
  ipc::FrameDecoder decoder(kLargest, kFrameHeaderBytes + dice % 64);
  for (size_t sent = 0, taken = 0; sent < stream.size();) {
    const std::span<char> room = decoder.ReceiveBuffer();
    EXPECT(!room.empty());
    const size_t size =
        stream.copy(room.data(), std::min<size_t>(room.size(), 1 + dice % 97), sent);
    decoder.Received(size);
    sent += size;
    while (true) {
      const std::string_view rest = stream.substr(taken, sent - taken);
      const size_t claim = rest.size() < kFrameHeaderBytes ? 0 : Load<uint32_t>(rest.data());
      const StatusOr<std::optional<ipc::Frame>> next = decoder.Next();
      EXPECT(Accepted(next.status()) == (claim <= kLargest));
      if (!next.ok()) return;
      const std::optional<ipc::Frame>& frame = *next;
      EXPECT(frame.has_value() == (rest.size() >= kFrameHeaderBytes + claim));
      if (!frame) break;
      EXPECT(frame->bytes() == rest.substr(kFrameHeaderBytes, claim));
      taken += kFrameHeaderBytes + claim;
    }
  }
}

void ExpectSame(const RecordView& ours, const wire::TrainingExampleRecord& theirs) {
  EXPECT(ours.example.has_value() == theirs.has_training_example());
  EXPECT(ours.example.value_or("") == theirs.training_example());
  EXPECT(ours.token == theirs.resumption_token());
}

void ExpectSame(std::span<const RecordView> ours, const Records& theirs) {
  EXPECT(std::ssize(ours) == theirs.size());
  for (int i = 0; i < theirs.size(); ++i) ExpectSame(ours[i], theirs[i]);
}

// Inputs are too short to reach the limit on a frame's records.
void CheckRequest(const std::string& body) {
  wire::Request ours;
  wire::Request theirs;
  std::vector<RecordView> records;
  const bool valid = theirs.ParseFromString(body);
  EXPECT(Accepted(ParseRequest(body, ours, records)) == valid);
  if (!valid) return;
  ExpectSame(records, theirs.append().records());
  if (theirs.has_append()) theirs.mutable_append()->clear_records();
  EXPECT(ours.SerializeAsString() == theirs.SerializeAsString());
  if (!ours.has_append()) return;

  std::string frame;
  const size_t start = BeginFrame(wire::Request::kAppendFieldNumber, frame);
  for (const RecordView& record : records) EncodeRecord(record, frame);
  EndFrame(start, ours.id(), ours.append(), frame);
  EXPECT(Framed(frame.substr(kFrameHeaderBytes)) == frame);
  EXPECT(theirs.ParseFromString(frame.substr(kFrameHeaderBytes)));
  EXPECT(theirs.id() == ours.id() && theirs.append().collection() == ours.append().collection());
  ExpectSame(records, theirs.append().records());
}

// The one thing that we refuse and protobuf does not: a producer's token before its record.
bool HasEarlyToken(std::string_view body) {
  int spare = 0;
  for (FieldReader part(body); part.Next();) {
    if (part.tag() != Tag(wire::Reply::kBatchFieldNumber)) {
      const auto* const known = wire::Reply::descriptor()->FindFieldByNumber(part.tag() >> 3);
      if (known != nullptr && known->containing_oneof() && part.tag() == Tag(known->number())) {
        spare = 0;
      }
      continue;
    }
    for (FieldReader field(part.bytes()); field.Next();) {
      spare += field.tag() == Tag(wire::RecordBatch::kRecordsFieldNumber);
      spare -= field.tag() == Tag(wire::RecordBatch::kProducerTokensFieldNumber);
      if (spare < 0) return true;
    }
  }
  return false;
}

void CheckReply(const std::string& body) {
  wire::Reply ours;
  wire::Reply theirs;
  std::vector<RecordView> records;
  const bool valid = theirs.ParseFromString(body) && !HasEarlyToken(body);
  EXPECT(Accepted(ParseReply(body, ours, records)) == valid);
  if (!valid) return;
  ExpectSame(records, theirs.batch().records());
  const auto& tokens = theirs.batch().producer_tokens();
  for (int i = 0; i < std::ssize(records); ++i) {
    EXPECT(records[i].producer_token == (i < tokens.size() ? tokens[i] : ""));
  }
  if (theirs.has_batch()) {
    theirs.mutable_batch()->clear_records();
    theirs.mutable_batch()->clear_producer_tokens();
  }
  EXPECT(ours.SerializeAsString() == theirs.SerializeAsString());
}

// Exactly the records up to the last token commit, and only if all of the frame is good.
void CheckWorkerOutput(const std::string& body) {
  wire::TrainingExamplesOutput output;
  bool valid = output.ParseFromString(body) && (output.records_size() > 0 || output.has_end());
  Records& records = *output.mutable_records();
  int committing = 0;
  for (int i = 0; i < records.size(); ++i) {
    wire::TrainingExampleRecord& record = records[i];
    if (record.resumption_token().starts_with(kMintedPrefix)) record.clear_resumption_token();
    const size_t token = record.resumption_token().size();
    if (token != 0) committing = i + 1;
    valid = valid && token <= kMaxTokenBytes && (token != 0 || record.has_training_example()) &&
            ValidateExample(record.training_example()).ok();
  }
  int committed = 0;
  const auto commit = [&](std::span<const RecordView> batch) {
    EXPECT(committed + std::ssize(batch) <= committing);
    for (const RecordView& record : batch) ExpectSame(record, records[committed++]);
    return OkStatus();
  };
  daemon::WorkerStream stream(false, commit);
  const std::span<char> room = stream.ReceiveBuffer();
  EXPECT(Accepted(stream.Received(Framed(body).copy(room.data(), room.size()))) == valid);
  if (!valid) return;
  ExpectOk(stream.Commit());
  EXPECT(committed == committing);
  EXPECT(stream.end().has_value() == output.has_end());
  if (const std::optional<Status>& end = stream.end()) {
    EXPECT(end->ok() == (!output.end().has_error_code() && committing == records.size()));
  }
}

void Check(std::string_view input) {
  const std::string body(input);
  CheckDecoder(input);
  CheckRequest(body);
  CheckReply(body);
  CheckWorkerOutput(body);
}

Strings Seeds() {
  const std::string records = Field(1, Field(1, SampleExamples()[1]) + Field(2, "t1")) +
                              Field(1, Field(1, "")) + Field(1, Field(2, "marker"));
  Strings seeds = {
      "\x08\x07" + Field(3, records + Field(2, "clicks") + Field(3, Field(1, "source"))),
      "\x08\x07" + Field(8, records + Field(15, "own")), records + Field(2, ""),
      records + Field(2, "\x08\x05"), Framed("one") + Framed("") + Framed(std::string(100, 'x'))};
  // Either side of protobuf's limit on depth, which mutations seldom cross.
  for (const int levels : {98, 99, 100}) {
    const std::string record = Field(1, Field(2, "t") + NestedGroups(levels));
    seeds.insert(seeds.end(),
                 {record, Field(3, record), Field(8, record), Field(3, NestedGroups(levels))});
  }
  for (int body = 2; body <= wire::Request::descriptor()->field_count(); ++body) {
    seeds.push_back("\x08\x01" + Field(body, ""));
  }
  return seeds;
}

}  // namespace

const Target kFrames = {Check, Seeds, "ex1.", true};

}  // namespace exampled::fuzz
