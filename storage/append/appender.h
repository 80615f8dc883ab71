#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>

#include <exampled/record_view.h>

#include "storage/append/corrections.h"
#include "storage/append/example_check.h"
#include "storage/append/open_collection.h"
#include "storage/append/source_quota.h"
#include "storage/collection/owner.h"
#include "storage/maintenance/expiry.h"

namespace exampled::storage {

// The appends of one transaction. An Appender applies the rules for batches, sources and tokens.
class Appender {
 public:
  // If `space_status` is an error, nothing may be added to the store, and attempts fail with that
  // error. `run` identifies this run of the daemon; see identity.h.
  Appender(Database& db, SourceQuota& source_quota, Indexes& indexes, uint64_t run, Now now,
           Status space_status)
      : db_(db),
        source_quota_(source_quota),
        indexes_(indexes),
        run_(run),
        now_(now),
        space_status_(std::move(space_status)) {}

  const Status& space_status() const { return space_status_; }
  SourceQuota& source_quota() { return source_quota_; }
  Indexes& indexes() { return indexes_; }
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
  // Returns null if there is no such collection.
  StatusOr<OpenCollection*> Find(const std::string& name);
  StatusOr<OpenCollection*> Create(const std::string& name);
  // `target` is null if the collection has to be created, which sets it. `corrections` is null
  // unless the batch replaces records.
  Status AddRecords(OpenCollection*& target, const wire::Append& request,
                    std::span<const RecordView> records, ExampleCheck check,
                    const CollectionLimits& limits, Corrections* corrections,
                    wire::Appended& result);
  // Writes all that is held in memory or in the collection's tail to the tables.
  Status Seal(std::string_view collection);

  Database& db_;
  SourceQuota& source_quota_;
  Indexes& indexes_;
  uint64_t run_;
  Now now_;
  Status space_status_;
  std::map<std::string, OpenCollection, std::less<>> open_;
  // The collections with retention that this transaction has appended to, each with its row as it
  // was before the first of those appends.
  std::map<std::string, std::pair<Collection, CollectionLimits>, std::less<>> grown_;
  std::map<std::string, uint64_t> expired_;
};

}  // namespace exampled::storage
