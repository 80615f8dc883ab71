#include "storage/append/sources.h"

#include <algorithm>

#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/text.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::storage {

StatusOr<Source> Source::Load(Database& db, const SourceKey& key, uint64_t run) {
  if (key.name.empty() || key.name.size() > kMaxTokenBytes) {
    return InvalidArgument("a source's name must have 1 to {} bytes", Commas(kMaxTokenBytes));
  }
  Source source;
  source.key_ = key;
  source.run_ = run;
  const CheckedOverflow checked(db);
  // A named source is void if its collection has been deleted since the row was written.
  Rows row = db.Query(
      "SELECT anonymous, lease, sequence, position, stored, duplicates, skipped, removed, run, "
      "connection FROM sources WHERE collection = ?1 AND owner = ?2 AND name = ?3 AND "
      "(anonymous OR deletions >= "
      "coalesce((SELECT deletions FROM erasures WHERE collection = ?1), 0))",
      Text{key.collection}, key.owner, key.name);
  source.is_stored_ = row.Next();
  RETURN_IF_ERROR(row.status());
  if (!source.is_stored_) return source;
  source.anonymous_ = row.Int(0) != 0;
  source.lease_ = row.Int(1);
  source.sequence_ = row.Int(2);
  source.offset_ = row.Bytes(3);
  source.stored_ = row.Int(4);
  source.duplicates_ = row.Int(5);
  source.skipped_ = row.Int(6);
  source.removed_ = row.Int(7);
  source.connection_ = static_cast<uint64_t>(row.Int(8)) == run ? row.Int(9) : 0;
  return source;
}

StatusOr<bool> Source::Admit(const wire::Source& batch, Pipeline* pipeline) const {
  if (batch.sequence() == 0) return InvalidArgument("a source's batches are numbered from 1");
  if (batch.position().size() > kMaxTokenBytes) {
    return InvalidArgument("a source's position may have at most {} bytes", Commas(kMaxTokenBytes));
  }
  if (batch.lease() != lease_) {
    return Aborted("another writer has taken over source {}, or its collection was deleted",
                   Quote(key_.name));
  }
  if (batch.sequence() <= sequence_) {
    // If a newer connection stored the last batch, the producer may have sent other records under
    // this sequence number there. The batches that follow on this connection would not fit those.
    if (pipeline != nullptr && pipeline->connection < connection_)
      pipeline->refused_at = std::min(pipeline->refused_at, batch.sequence());
    return false;
  }
  if (batch.sequence() > sequence_ + 1) {
    if (batch.anonymous() && sequence_ == 0) {
      return NotFound(
          "this writer is unknown: its first batch failed, it was idle for over {} days, or it "
          "made way for newer ones",
          kAnonymousSourceDays);
    }
    return FailedPrecondition(
        "batch {} of source {} would leave a gap: the next is batch {}. Did an earlier one fail, "
        "or was the store restored?",
        batch.sequence(), Quote(key_.name), sequence_ + 1);
  }
  if (pipeline == nullptr || !pipeline->IsBrokenBefore(batch.sequence())) return true;
  return FailedPrecondition(
      "batch {} of source {} was sent behind a batch that this connection did not store; send it "
      "again if it still follows",
      batch.sequence(), Quote(key_.name));
}

Status Source::Advance(Database& db, const wire::Source& batch, const Pipeline* pipeline,
                       const wire::AppendCounts& counts, int64_t age) {
  anonymous_ = batch.anonymous();
  sequence_ = batch.sequence();
  offset_ = batch.position();
  stored_ += counts.stored();
  duplicates_ += counts.duplicates();
  skipped_ += counts.skipped();
  removed_ += counts.removed();
  connection_ = pipeline != nullptr ? pipeline->connection : 0;
  return Save(db, age);
}

Status Source::Claim(Database& db, int64_t age, wire::SourceClaimed& result) {
  lease_ = RandomId();
  result.set_lease(lease_);
  result.set_sequence(sequence_);
  result.set_position(offset_);
  CopyCounts(*result.mutable_counts());
  return Save(db, age);
}

void Source::CopyCounts(wire::AppendCounts& to) const {
  to.set_stored(stored_);
  to.set_duplicates(duplicates_);
  to.set_skipped(skipped_);
  to.set_removed(removed_);
}

Status Source::Save(Database& db, int64_t age) {
  // An UPDATE overwrites the row in place, which is quicker than replacing it.
  return db.Run(
      is_stored_
          ? "UPDATE sources SET anonymous = ?4, lease = ?5, sequence = ?6, position = ?7, "
            "stored = ?8, duplicates = ?9, skipped = ?10, last_used = ?11, removed = ?12, "
            "run = ?13, connection = ?14, deletions = iif(anonymous AND NOT ?4, coalesce("
            "(SELECT deletions FROM erasures WHERE collection = ?1), 0), deletions) "
            "WHERE collection = ?1 AND owner = ?2 AND name = ?3"
          : "INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
            "coalesce((SELECT deletions FROM erasures WHERE collection = ?1), 0))",
      Text{key_.collection}, key_.owner, key_.name, anonymous_, lease_, sequence_, offset_, stored_,
      duplicates_, skipped_, age, removed_, run_, connection_);
}

Status DropIdleSources(Database& db, int64_t age) {
  constexpr int64_t kIdleMs = int64_t{kAnonymousSourceDays} * 24 * 60 * 60 * 1000;
  return db.Run("DELETE FROM sources WHERE (anonymous OR sequence = 0) AND last_used < ?",
                age - kIdleMs);
}

Status DropNamedSources(Database& db, std::string_view collection) {
  RETURN_IF_ERROR(db.Run("UPDATE erasures SET deletions = deletions + 1 WHERE collection = ?",
                         Text{collection}));
  return db.Run("INSERT OR IGNORE INTO garbage VALUES ('sources', ?)", Text{collection});
}

}  // namespace exampled::storage
