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

// The appends of one transaction. Keeps each collection's row and last chunk in memory, so that
// many small batches write them once.
class Appender {
 public:
  // `room` is why no record may be added, if it is not OK.
  Appender(Database& db, SourceQuota& source_quota, uint64_t run, Now now, Status room)
      : db_(db), source_quota_(source_quota), run_(run), now_(now), room_(std::move(room)) {}

  const Status& room() const { return room_; }
  SourceQuota& source_quota() { return source_quota_; }

  // See Writer::Append.
  Status Append(const wire::Append& request, std::span<const RecordView> records, Owner owner,
                ExampleCheck check, const CollectionLimits& limits, Pipeline* pipeline,
                wire::Appended& result);
  // See Writer::ClaimSource.
  Status ClaimSource(const wire::ClaimSource& request, Owner owner, const CollectionLimits& limits,
                     wire::SourceClaimed& result);

  // See Writer::SchemaId.
  StatusOr<uint64_t> SchemaId(std::string_view collection);

  // Writes out what is in memory. Must come before the commit, and before any other change.
  Status Flush();
  // Flushes, and makes room in the collections that have grown far past their limits. Call it last.
  Status Finish();

 private:
  struct Target {
    Collection collection;
    Chunk tail;
    std::optional<uint64_t> schema_id;
  };
  // The records of a batch that are to be stored, with their tokens already in the index.
  struct Accepted {
    std::vector<RecordView> examples;
    std::vector<std::pair<uint64_t, std::string_view>> markers;  // Where each resumes; its token.
  };
  enum class TokenStatus { kNew, kDuplicate, kRemoved, kConflict };

  // Sets `created` if the collection is new.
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
  Status room_;
  std::map<std::string, Target, std::less<>> targets_;
  // The collections with retention that were appended to, as they were before that.
  std::map<std::string, std::pair<Collection, CollectionLimits>, std::less<>> grown_;
};

}  // namespace exampled::storage
