// The request handlers. Each family of requests is implemented in the file named above it.
#pragma once

#include <cstdint>
#include <string>

#include "base/message_declarations.h"
#include "daemon/handlers/service.h"
#include "daemon/runtime/task.h"

namespace exampled::daemon {

class Call;

// Checks that the peer may make the request, and runs its handler. A request that changes the store
// first waits for its turn behind the connection's earlier changes.
Task Handle(Service& service, Call& call);

// append_requests.cc
Task HandleAppend(Service& service, Call& call);
Task HandleClaimSource(Service& service, Call& call);

// read_requests.cc
Task HandleRead(Service& service, Call& call);
Task HandlePin(Service& service, Call& call);
Task HandleGet(Service& service, Call& call);

// count_requests.cc
Task HandleCount(Service& service, Call& call);
// How much work a count may do when planning alone does not give the answer. kLow does none,
// kModerate counts an unfiltered selection, and kScan also evaluates a filter on each record.
enum class Effort { kLow, kModerate, kScan };
Task CountRecords(Call& call, const std::string& collection, wire::Selection& selection,
                  Effort effort, int64_t& count);
// Fails if a read's selection has fewer than its `min_records` records.
Task RequireRecords(Call& call);

// sample_requests.cc
Task HandleSample(Service& service, Call& call);
Task HandleSetPriorities(Service& service, Call& call);

// count_by_requests.cc
Task HandleCountBy(Service& service, Call& call);

// describe_requests.cc
Task HandleDescribe(Service& service, Call& call);
Task HandleInferSchema(Service& service, Call& call);

// schema_requests.cc
Task HandleSetSchema(Service& service, Call& call);
Task HandleGetSchema(Service& service, Call& call);
// Returns the collection's serialized schema, for a request for tensors that has none of its own.
StatusOr<std::string> StoredSchema(storage::Reader& reader, const std::string& collection,
                                   const MemoryLimits& limits);
// Reserves the memory for parsing a schema, or fails if max_daemon_memory is too small for it.
Task ReserveForSchema(Call& call, std::string_view schema);

// cursor_requests.cc
Task HandleUploadState(Service& service, Call& call);
// Handles both CommitCursor and CommitCursors.
Task HandleCommitCursors(Service& service, Call& call);
Task HandleListCursors(Service& service, Call& call);
Task HandleDeleteCursor(Service& service, Call& call);

// collection_requests.cc
Task HandleList(Service& service, Call& call);
Task HandleStatus(Service& service, Call& call);
// Lists the collections on which the peer has any right.
Task ListVisible(Service& service, Call& call, wire::CollectionList& visible);

// erase_requests.cc
Task HandleErase(Service& service, Call& call);
Task HandleDelete(Service& service, Call& call);
// Notifies reads that records have been erased, and purges the store of them.
Task FinishErasure(Service& service, Call& call, const std::string& collection);

// worker_requests.cc
Task HandleListWorkers(Service& service, Call& call);
Task HandleRunWorker(Service& service, Call& call);
Task HandleResetWorker(Service& service, Call& call);
// Runs each of the collection's workers.
Task Refresh(Service& service, Call& call, const std::string& collection);

// event_requests.cc
Task HandleLogEvents(Service& service, Call& call);

// metrics_requests.cc
Task HandleMetrics(Service& service, Call& call);

// store_requests.cc
Task HandleCheck(Service& service, Call& call);
Task HandleBackup(Service& service, Call& call);

}  // namespace exampled::daemon
