// The handlers of requests, a file for each family.
#pragma once

#include <cstdint>
#include <string>

#include "daemon/task.h"
#include "proto/declarations.h"

namespace exampled::daemon {

class Call;

// Whether the request is one of those that take effect in the order sent. See protocol.proto.
bool IsChange(const wire::Request& request);

// Checks that the peer may make the request, and picks its handler.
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
enum class Effort { kLow, kModerate, kScan };
Task CountRecords(Call& call, const std::string& collection, wire::Selection& selection,
                  Effort effort, int64_t& count);
// For a read's `min_records`.
Task RequireRecords(Call& call);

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

// erase_requests.cc
Task HandleErase(Call& call);
Task HandleDelete(Call& call);

// worker_requests.cc
Task HandleListWorkers(Call& call);
Task HandleRunWorker(Call& call);
Task HandleResetWorker(Call& call);
// Runs each of the collection's workers.
Task Refresh(Call& call, const std::string& collection);

// event_requests.cc
Task HandleLogEvents(Call& call);

// store_requests.cc
Task HandleCheck(Call& call);
Task HandleBackup(Call& call);

}  // namespace exampled::daemon
