#include <algorithm>

#include <exampled/limits.h>

#include "base/text.h"
#include "daemon/events/events.h"
#include "daemon/handlers/record_frame.h"
#include "daemon/handlers/requests.h"
#include "daemon/handlers/tensor_frames.h"
#include "daemon/session/call.h"
#include "formats/tensor/tensor_parser.h"

namespace exampled::daemon {
namespace {

// These two encode the reply to a sample, and return how many records it has.
StatusOr<size_t> SampleRecords(Call& call, storage::Reader& reader, std::string& frames) {
  RecordFrame frame;
  wire::RecordBatch rest;
  wire::Draws& draws = *rest.mutable_draws();
  const auto add = [&](const RecordView& record, double probability) {
    frame.Add(record, frames);
    draws.add_probabilities(probability);
    return frames.size() + frame.pending_bytes() < call.limits().read_batch_bytes;
  };
  ASSIGN_OR_RETURN(const uint64_t population,
                   reader.Sample(call.request().sample(), call.peer().uid, add));
  draws.set_population(population);
  frame.End(0, call.request().id(), rest, frames);
  return draws.probabilities_size();
}

StatusOr<size_t> SampleTensors(Call& call, storage::Reader& reader, std::string& frames) {
  const wire::Sample& request = call.request().sample();
  const MemoryLimits& limits = call.limits();
  wire::Reply reply;
  reply.set_id(call.request().id());
  wire::Draws& draws = *reply.mutable_tensors()->mutable_draws();
  const std::string& own = request.tensors().schema();
  RETURN_IF_ERROR(limits.CheckSchemaSize(own.size()));
  if (own.empty()) {
    ASSIGN_OR_RETURN(*draws.mutable_schema(), StoredSchema(reader, request.collection(), limits));
  }
  ASSIGN_OR_RETURN(Schema schema, SchemaFromBinary(own.empty() ? draws.schema() : own));
  TensorParser parser(std::move(schema), request.tensors().typed_arrays());
  std::string tokens;
  std::vector<int64_t> token_ends = {0};
  Status refusal;
  const auto add = [&](const RecordView& record, double probability) {
    if (const Status misfit = parser.Add(*record.example); !misfit.ok())
      refusal = InvalidArgument(
          "the record with token {} {}; correct or erase it, or it will be drawn again",
          Quote(record.token), Message(misfit));
    if (parser.bytes() > limits.tensor_batch_bytes)
      refusal = TensorsTooLarge(Plural(request.records(), "record"), limits);
    token_ends.push_back(std::ssize(tokens += record.token));
    draws.add_probabilities(probability);
    return refusal.ok();
  };
  ASSIGN_OR_RETURN(const uint64_t population, reader.Sample(request, call.peer().uid, add));
  RETURN_IF_ERROR(refusal);
  draws.set_population(population);
  const int64_t rows = request.records();
  reply.mutable_tensors()->set_rows(rows);
  TensorFrames encoder(reply);
  encoder.Add(parser.tensors());
  const TensorView row_tokens{":token", DType::kString, {&rows, 1}, tokens, token_ends};
  if (request.tensors().row_tokens()) encoder.Add({&row_tokens, 1});
  encoder.AppendTo(frames);
  return rows;
}

}  // namespace

Task HandleSample(Service& service, Call& call) {
  const wire::Sample& request = call.request().sample();
  const MemoryLimits& limits = call.limits();
  const uint64_t largest = std::min<uint64_t>(
      request.has_tensors() ? limits.tensor_batch_bytes : limits.read_batch_bytes,
      uint64_t{request.records()} * kMaxExampleBytes);
  std::string frames;
  size_t records = 0;
  const auto draw = [&](storage::Reader& reader) -> Status {
    ASSIGN_OR_RETURN(records, request.has_tensors() ? SampleTensors(call, reader, frames)
                                                    : SampleRecords(call, reader, frames));
    return OkStatus();
  };
  CO_RETURN_IF_ERROR(co_await call.Read(
      draw, std::min<uint64_t>(3 * (largest + kMaxExampleBytes), limits.largest_allocation)));
  call.SetMemoryUsage(0);
  service.events.Note({.records_streamed = records});
  call.SendFrames(std::move(frames));
  co_return OkStatus();
}

Task HandleSetPriorities(Service& service, Call& call) {
  wire::PrioritiesSet& result = *call.reply().mutable_priorities_set();
  CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) -> Status {
    ASSIGN_OR_RETURN(const uint64_t skipped,
                     reader.SetPriorities(call.request().set_priorities(), call.peer().uid));
    result.set_skipped(skipped);
    return OkStatus();
  }));
  if (const Status saved = co_await service.priorities.NoteChange(); !saved.ok())
    call.SendNotices({std::string(Message(saved))});
  co_return OkStatus();
}

}  // namespace exampled::daemon
