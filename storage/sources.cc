#include "storage/sources.h"

#include <exampled/limits.h>

#include "exampled/proto/protocol.pb.h"
#include "proto/bytes.h"
#include "proto/text.h"

namespace exampled::storage {

StatusOr<Source> Source::Load(Database& db, std::string_view collection, int64_t owner,
                              std::string_view name) {
  if (name.empty() || name.size() > kMaxTokenBytes) {
    return InvalidArgument("a source's name must have 1 to {} bytes", Commas(kMaxTokenBytes));
  }
  Source source;
  source.collection_ = collection;
  source.owner_ = owner;
  source.name_ = name;
  const CheckedOverflow checked(db);
  Rows row = db.Query(
      "SELECT anonymous, lease, sequence, position, stored, duplicates, skipped FROM sources "
      "WHERE collection = ? AND owner = ? AND name = ?",
      Text{collection}, owner, name);
  if (row.Next()) {
    source.is_saved_ = true;
    source.anonymous_ = row.Int(0) != 0;
    source.lease_ = row.Int(1);
    source.sequence_ = row.Int(2);
    source.position_ = row.Bytes(3);
    source.stored_ = row.Int(4);
    source.duplicates_ = row.Int(5);
    source.skipped_ = row.Int(6);
  }
  RETURN_IF_ERROR(row.status());
  return source;
}

StatusOr<bool> Source::Admit(const wire::Source& batch) const {
  if (batch.sequence() == 0) return InvalidArgument("a source's batches are numbered from 1");
  if (batch.position().size() > kMaxTokenBytes) {
    return InvalidArgument("a source's position may have at most {} bytes", Commas(kMaxTokenBytes));
  }
  if (batch.lease() != lease_) {
    return Aborted("another writer has taken over source {}, or its collection was deleted",
                   Quote(name_));
  }
  if (batch.sequence() <= sequence_ + 1) return batch.sequence() > sequence_;
  if (batch.anonymous() && sequence_ == 0) {
    return NotFound(
        "this writer is unknown: it was idle for over {} days, or its first batch failed",
        kAnonymousSourceDays);
  }
  return FailedPrecondition(
      "batch {} of source {} would leave a gap: the next is batch {}. Did an earlier one fail, or "
      "was the store restored?",
      batch.sequence(), Quote(name_), sequence_ + 1);
}

Status Source::Advance(Database& db, const wire::Source& batch, const wire::AppendCounts& counts,
                       int64_t age) {
  anonymous_ = batch.anonymous();
  sequence_ = batch.sequence();
  position_ = batch.position();
  stored_ += counts.stored();
  duplicates_ += counts.duplicates();
  skipped_ += counts.skipped();
  return Save(db, age);
}

Status Source::Claim(Database& db, int64_t age, wire::SourceClaimed& result) {
  lease_ = RandomId();
  result.set_lease(lease_);
  result.set_sequence(sequence_);
  result.set_position(position_);
  CopyCounts(*result.mutable_counts());
  return Save(db, age);
}

void Source::CopyCounts(wire::AppendCounts& to) const {
  to.set_stored(stored_);
  to.set_duplicates(duplicates_);
  to.set_skipped(skipped_);
}

Status Source::Save(Database& db, int64_t age) const {
  // An update overwrites the row where it lies, which is quicker than replacing it.
  return db.Run(is_saved_ ? "UPDATE sources SET anonymous = ?4, lease = ?5, sequence = ?6, "
                            "position = ?7, stored = ?8, duplicates = ?9, skipped = ?10, last_used "
                            "= ?11 WHERE collection = ?1 AND owner = ?2 AND name = ?3"
                          : "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                Text{collection_}, owner_, name_, anonymous_, lease_, sequence_, position_, stored_,
                duplicates_, skipped_, age);
}

Status DropIdleSources(Database& db, int64_t age) {
  constexpr int64_t kIdleMs = int64_t{kAnonymousSourceDays} * 24 * 60 * 60 * 1000;
  return db.Run("DELETE FROM sources WHERE (anonymous OR sequence = 0) AND last_used < ?",
                age - kIdleMs);
}

Status DropNamedSources(Database& db, std::string_view collection) {
  return db.Run("DELETE FROM sources WHERE collection = ? AND NOT anonymous", Text{collection});
}

}  // namespace exampled::storage
