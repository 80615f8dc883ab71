// The handlers of requests, a file for each family.
#pragma once

#include "daemon/task.h"

namespace exampled::daemon {

class Call;

// Picks the handler.
Task Handle(Call& call);

// append_requests.cc
Task HandleAppend(Call& call);
Task HandleClaimSource(Call& call);

// read_requests.cc
Task HandleRead(Call& call);
Task HandlePin(Call& call);
Task HandleGet(Call& call);

// count_requests.cc
Task HandleCount(Call& call);

// describe_requests.cc
Task HandleDescribe(Call& call);
Task HandleInferSchema(Call& call);

// schema_requests.cc
Task HandleSetSchema(Call& call);
Task HandleGetSchema(Call& call);

// cursor_requests.cc
Task HandleCommitCursor(Call& call);
Task HandleListCursors(Call& call);
Task HandleDeleteCursor(Call& call);

// collection_requests.cc
Task HandleList(Call& call);
Task HandleStatus(Call& call);
Task HandleDelete(Call& call);

}  // namespace exampled::daemon
