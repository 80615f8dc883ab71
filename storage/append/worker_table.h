// The data that the store keeps for workers: last tokens, reports of runs, and staged output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "base/status.h"

namespace exampled::storage {

class Appender;
class Database;

// The key of a last token. A worker has one for each population, task and collection that it is
// called with.
struct WorkerKey {
  std::string name;
  std::string population;
  std::string task;
  std::string collection;
};

// Access to the workers' data within one transaction; see Writer::workers(). Deleting a collection
// drops its staged parts, and nothing else that is kept here.
class WorkerTable {
 public:
  WorkerTable(Database& db, Appender& appender) : db_(db), appender_(appender) {}

  StatusOr<std::optional<std::string>> LastToken(const WorkerKey& key);
  Status SetLastToken(const WorkerKey& key, std::string_view token);
  // Deletes all of the worker's last tokens.
  Status Reset(std::string_view name);

  // Returns the report of the worker's last run, which the store treats as opaque bytes. It is
  // empty if the worker has never run.
  StatusOr<std::string> LastRun(std::string_view name);
  Status SetLastRun(std::string_view name, std::string_view report);

  // Returns the wall time of the collection's last Writer::EraseAll or Writer::DeleteCollection.
  StatusOr<std::optional<int64_t>> ErasedAt(std::string_view collection);

  // Stores one numbered part of the output that will replace a collection's records. Readers do not
  // see it. An erasure, a deletion or a restart drops every part.
  Status Stage(std::string_view collection, uint64_t part, std::string_view bytes);
  // Drops the collection's staged parts, and returns whether there were any. They stay in the files
  // until Store::PurgeStep.
  StatusOr<bool> DropStaged(std::string_view collection);
  // Removes the collection's records, passes each part to `append`, and drops the parts. Returns
  // ABORTED and changes nothing unless exactly `parts` parts are staged. An error from `append`
  // fails the whole transaction.
  Status Replace(std::string_view collection, uint64_t parts,
                 absl::FunctionRef<Status(std::string_view)> append);

 private:
  Database& db_;
  Appender& appender_;
};

}  // namespace exampled::storage
