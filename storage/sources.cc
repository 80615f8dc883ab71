#include "storage/sources.h"

#include <exampled/limits.h>

#include "exampled/proto/protocol.pb.h"
#include "proto/bytes.h"
#include "proto/text.h"

namespace exampled::storage {

namespace {

constexpr size_t kMostCached = 256;

StatusOr<SourceRow> ReadRow(Database& db, std::string_view collection, int64_t owner,
                            std::string_view name) {
  const CheckedOverflow checked(db);
  Rows row = db.Query(
      "SELECT anonymous, lease, sequence, position, stored, duplicates, skipped FROM sources "
      "WHERE collection = ? AND owner = ? AND name = ?",
      Text{collection}, owner, name);
  SourceRow found;
  if (row.Next()) {
    const auto number = [&](int column) { return static_cast<uint64_t>(row.Int(column)); };
    found = {true,      number(0) != 0, number(1), number(2), std::string(row.Bytes(3)),
             number(4), number(5),      number(6)};
  }
  RETURN_IF_ERROR(row.status());
  return found;
}

}  // namespace

StatusOr<Source> Source::Load(Database& db, SourceCache& cache, std::string_view collection,
                              int64_t owner, std::string_view name) {
  if (name.empty() || name.size() > kMaxTokenBytes) {
    return InvalidArgument("a source's name must have 1 to {} bytes", Commas(kMaxTokenBytes));
  }
  Source source;
  source.collection_ = collection;
  source.owner_ = owner;
  source.name_ = name;
  // A collection's name has no space in it.
  const std::string key = fmt::format("{} {} {}", collection, owner, name);
  auto cached = cache.rows.find(key);
  if (cached == cache.rows.end()) {
    ASSIGN_OR_RETURN(SourceRow row, ReadRow(db, collection, owner, name));
    if (cache.rows.size() == kMostCached) cache.rows.clear();
    cached = cache.rows.emplace(key, std::move(row)).first;
  }
  source.row_ = &cached->second;
  return source;
}

StatusOr<bool> Source::Admit(const wire::Source& batch) const {
  if (batch.sequence() == 0) return InvalidArgument("a source's batches are numbered from 1");
  if (batch.position().size() > kMaxTokenBytes) {
    return InvalidArgument("a source's position may have at most {} bytes", Commas(kMaxTokenBytes));
  }
  if (batch.lease() != row_->lease) {
    return Aborted("another writer has taken over source {}, or its collection was deleted",
                   Quote(name_));
  }
  if (batch.sequence() <= row_->sequence + 1) return batch.sequence() > row_->sequence;
  if (batch.anonymous() && row_->sequence == 0) {
    return NotFound(
        "this writer is unknown: it was idle for over {} days, or its first batch failed",
        kAnonymousSourceDays);
  }
  return FailedPrecondition(
      "batch {} of source {} would leave a gap: the next is batch {}. Did an earlier one fail, or "
      "was the store restored?",
      batch.sequence(), Quote(name_), row_->sequence + 1);
}

Status Source::Advance(Database& db, const wire::Source& batch, const wire::AppendCounts& counts,
                       int64_t age) {
  row_->anonymous = batch.anonymous();
  row_->sequence = batch.sequence();
  row_->position = batch.position();
  row_->stored += counts.stored();
  row_->duplicates += counts.duplicates();
  row_->skipped += counts.skipped();
  return Save(db, age);
}

Status Source::Claim(Database& db, int64_t age, wire::SourceClaimed& result) {
  row_->lease = RandomId();
  result.set_lease(row_->lease);
  result.set_sequence(row_->sequence);
  result.set_position(row_->position);
  CopyCounts(*result.mutable_counts());
  return Save(db, age);
}

void Source::CopyCounts(wire::AppendCounts& to) const {
  to.set_stored(row_->stored);
  to.set_duplicates(row_->duplicates);
  to.set_skipped(row_->skipped);
}

Status Source::Save(Database& db, int64_t age) {
  // An update overwrites the row where it lies, which is quicker than replacing it.
  return db.Run(std::exchange(row_->is_saved, true)
                    ? "UPDATE sources SET anonymous = ?4, lease = ?5, sequence = ?6, "
                      "position = ?7, stored = ?8, duplicates = ?9, skipped = ?10, last_used "
                      "= ?11 WHERE collection = ?1 AND owner = ?2 AND name = ?3"
                    : "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                Text{collection_}, owner_, name_, row_->anonymous, row_->lease, row_->sequence,
                row_->position, row_->stored, row_->duplicates, row_->skipped, age);
}

Status DropIdleSources(Database& db, SourceCache& cache, int64_t age) {
  cache.rows.clear();
  constexpr int64_t kIdleMs = int64_t{kAnonymousSourceDays} * 24 * 60 * 60 * 1000;
  return db.Run("DELETE FROM sources WHERE (anonymous OR sequence = 0) AND last_used < ?",
                age - kIdleMs);
}

Status DropNamedSources(Database& db, SourceCache& cache, std::string_view collection) {
  cache.rows.clear();
  return db.Run("DELETE FROM sources WHERE collection = ? AND NOT anonymous", Text{collection});
}

}  // namespace exampled::storage
