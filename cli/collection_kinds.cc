#include "cli/collection_kinds.h"

#include "base/names.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::cli {

Status LoadCollectionKinds(const Context& context, ColumnSettings& settings) {
  RETURN_IF_ERROR(CheckName("collection", context.collection));
  wire::Request request;
  request.mutable_get_schema()->set_collection(context.collection);
  request.mutable_get_schema()->set_with_kinds(true);
  ASSIGN_OR_RETURN(const wire::Reply reply, context.Call(request));
  if (!reply.schema().schema().empty()) {
    ASSIGN_OR_RETURN(settings.schema, SchemaFromBinary(reply.schema().schema()));
  }
  for (const wire::SampledFeature& feature : reply.schema().kinds())
    settings.stored_kinds[feature.key()] = ExactKind(feature.dtype());
  return OkStatus();
}

}  // namespace exampled::cli
