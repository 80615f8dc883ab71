#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <exampled/record_view.h>

#include "storage/append/example_check.h"
#include "storage/append/source_quota.h"
#include "storage/chunk/chunk.h"
#include "storage/collection/collection.h"
#include "storage/collection/owner.h"
#include "storage/maintenance/expiry.h"

namespace exampled::storage {

// The appends of one transaction. An Appender keeps each collection's row and last chunk in memory,
// so that they are written once for many small batches.
class Appender {
 public:
  // If `space_status` is an error, nothing may be added to the store, and attempts fail with that
  // error. `run` identifies this run of the daemon; see identity.h.
  Appender(Database& db, SourceQuota& source_quota, uint64_t run, Now now, Status space_status)
      : db_(db),
        source_quota_(source_quota),
        run_(run),
        now_(now),
        space_status_(std::move(space_status)) {}

  const Status& space_status() const { return space_status_; }
  SourceQuota& source_quota() { return source_quota_; }
  // The number of records that this transaction has expired in each collection.
  std::map<std::string, uint64_t>& expired() { return expired_; }

  // See Writer::Append.
  Status Append(const wire::Append& request, std::span<const RecordView> records, Owner owner,
                ExampleCheck check, const CollectionLimits& limits, Pipeline* pipeline,
                wire::Appended& result);
  // See Writer::ClaimSource.
  Status ClaimSource(const wire::ClaimSource& request, Owner owner, const CollectionLimits& limits,
                     wire::SourceClaimed& result);

  // See Writer::SchemaId.
  StatusOr<uint64_t> SchemaId(std::string_view collection);

  // Writes the rows and chunks that are held in memory. Call it before the commit, and before any
  // change that does not go through this class.
  Status Flush();
  // Flushes, and applies retention to the collections that have grown far past their limits. Call
  // it last.
  Status Finish();

 private:
  // A collection that this transaction appends to.
  struct Target {
    Collection collection;
    Chunk tail;
    std::optional<uint64_t> schema_id;
  };
  // The records of a batch that are to be stored. Their tokens are already in the token index.
  struct Accepted {
    std::vector<RecordView> examples;
    // Each pair is the position at which a marker resumes, and the marker's token.
    std::vector<std::pair<uint64_t, std::string_view>> markers;
  };
  enum class TokenStatus { kNew, kDuplicate, kRemoved, kConflict };

  // Loads the collection, or creates it and sets `created`.
  StatusOr<Target*> Open(const std::string& name, bool& created);
  Status AddRecords(const wire::Append& request, std::span<const RecordView> records,
                    ExampleCheck check, const CollectionLimits& limits, wire::Appended& result);
  Status SelectNew(Target& target, bool skip_invalid, std::span<const RecordView> records,
                   ExampleCheck check, Accepted& accepted, wire::Appended& result);
  StatusOr<TokenStatus> IndexToken(Target& target, const RecordView& record,
                                   const Accepted& accepted);
  Status UnindexTokens(const Target& target, const Accepted& accepted);
  Status AddToChunks(Target& target, const Accepted& accepted);

  Database& db_;
  SourceQuota& source_quota_;
  uint64_t run_;
  Now now_;
  Status space_status_;
  std::map<std::string, Target, std::less<>> targets_;
  // The collections with retention that this transaction has appended to, each with its row as it
  // was before the first of those appends.
  std::map<std::string, std::pair<Collection, CollectionLimits>, std::less<>> grown_;
  std::map<std::string, uint64_t> expired_;
};

}  // namespace exampled::storage
