// What the store keeps for workers.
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

// A worker has a position for each population, task and collection that it is called with.
struct WorkerKey {
  std::string name;
  std::string population;
  std::string task;
  std::string collection;
};

// Within one transaction; see Writer::workers(). None of this goes when a collection is deleted,
// except what was staged.
class WorkerTable {
 public:
  WorkerTable(Database& db, Appender& appender) : db_(db), appender_(appender) {}

  StatusOr<std::optional<std::string>> LastToken(const WorkerKey& key);
  Status SetLastToken(const WorkerKey& key, std::string_view token);
  // Forgets all its positions.
  Status Reset(std::string_view name);

  // Any bytes that tell how its last run went; empty if it has had none.
  StatusOr<std::string> LastRun(std::string_view name);
  Status SetLastRun(std::string_view name, std::string_view report);

  // The wall time of the collection's last Writer::EraseAll or Writer::DeleteCollection.
  StatusOr<std::optional<int64_t>> ErasedAt(std::string_view collection);

  // Keeps part number `part` of what will replace a collection's records, out of readers' sight. An
  // erasure, a deletion or a restart drops every part.
  Status Stage(std::string_view collection, uint64_t part, std::string_view bytes);
  // Returns whether there were any parts. They stay in the files until Store::PurgeStep.
  StatusOr<bool> DropStaged(std::string_view collection);
  // Removes the collection's records, passes each part to `append`, and drops the parts. ABORTED,
  // with nothing changed, unless there are `parts` of them. An error from `append` fails the whole
  // transaction.
  Status Replace(std::string_view collection, uint64_t parts,
                 absl::FunctionRef<Status(std::string_view)> append);

 private:
  Database& db_;
  Appender& appender_;
};

}  // namespace exampled::storage
