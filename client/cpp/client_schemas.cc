// The client's calls about schemas and tensors.
#include <exampled/client.h>

#include "client/cpp/client_state.h"
#include "client/cpp/stream.h"
#include "formats/tensor/schema.h"

namespace exampled {
namespace {

StatusOr<std::string> AsBinary(std::string_view text_or_binary) {
  ASSIGN_OR_RETURN(const Schema schema, ParseSchema(text_or_binary));
  return ToBinary(schema);
}

StatusOr<std::string> AsText(const wire::Reply& reply) {
  if (reply.schema().schema().empty()) return "";
  ASSIGN_OR_RETURN(const Schema schema, SchemaFromBinary(reply.schema().schema()));
  return ToText(schema);
}

}  // namespace

StatusOr<TensorReader> Client::ReadTensors(std::string_view collection, const Selection& selection,
                                           const TensorOptions& options) {
  return ReadTensors(collection, selection, options, {});
}

StatusOr<TensorReader> Client::ReadTensors(std::string_view collection, const Selection& selection,
                                           const TensorOptions& options, RowDetails details,
                                           const Ordering& ordering) {
  wire::Read read;
  RETURN_IF_ERROR(MakeRead(collection, selection, options, ordering, read));
  read.mutable_tensors()->set_skip_invalid(options.skip_invalid);
  read.mutable_tensors()->set_typed_arrays(true);
  read.mutable_tensors()->set_row_tokens(details.tokens);
  read.mutable_tensors()->set_row_arrivals(details.arrivals);
  if (!options.schema.empty()) {
    ASSIGN_OR_RETURN(*read.mutable_tensors()->mutable_schema(), AsBinary(options.schema));
  }
  ASSIGN_OR_RETURN(auto stream,
                   ReadState::Stream::Open(state_->channel.options(), std::move(read)));
  return TensorReader(std::move(stream));
}

Status Client::SetSchema(std::string_view collection, std::string_view schema, bool force) {
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(collection, *request.mutable_set_schema()));
  ASSIGN_OR_RETURN(*request.mutable_set_schema()->mutable_schema(), AsBinary(schema));
  request.mutable_set_schema()->set_force(force);
  return state_->channel.Call(request).status();
}

Status Client::DeleteSchema(std::string_view collection) {
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(collection, *request.mutable_set_schema()));
  return state_->channel.Call(request).status();
}

StatusOr<std::string> Client::GetSchema(std::string_view collection) {
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(collection, *request.mutable_get_schema()));
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  return AsText(received.reply);
}

StatusOr<std::string> Client::InferSchema(std::string_view collection, const Selection& selection) {
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(collection, selection, *request.mutable_infer_schema()));
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  return AsText(received.reply);
}

}  // namespace exampled
