#include "storage/append/sources.h"

#include <algorithm>

#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/text.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::storage {
namespace {

constexpr int64_t kLongestIdleMs = int64_t{kAnonymousSourceDays} * 24 * 60 * 60 * 1000;

}  // namespace

StatusOr<Source> Source::Load(Database& db, const SourceKey& key, const Collection* collection,
                              uint64_t run, int64_t age) {
  if (key.name.empty() || key.name.size() > kMaxTokenBytes) {
    return InvalidArgument("a source's name must have 1 to {} bytes", Commas(kMaxTokenBytes));
  }
  std::optional<SourceRow> row;
  if (const SourceRow* newer =
          collection != nullptr ? collection->tail.FindSource(key.owner, key.name) : nullptr) {
    row = *newer;
  } else {
    ASSIGN_OR_RETURN(row, LoadSourceRow(db, key.collection, key.owner, key.name));
  }
  // DropIdleSources does not reach those that are in a tail.
  if (row && row->anonymous && row->last_used < age - kLongestIdleMs) row.reset();
  Source source;
  source.key_ = key;
  source.is_stored_ = row.has_value();
  source.row_ = row ? *std::move(row) : SourceRow{key.owner, std::string(key.name)};
  // Connections are numbered afresh in each run.
  if (std::exchange(source.row_.run, run) != run) source.row_.connection = 0;
  return source;
}

StatusOr<bool> Source::Admit(const wire::Source& batch, Pipeline* pipeline) const {
  if (batch.sequence() == 0) return InvalidArgument("a source's batches are numbered from 1");
  if (batch.position().size() > kMaxTokenBytes) {
    return InvalidArgument("a source's position may have at most {} bytes", Commas(kMaxTokenBytes));
  }
  if (batch.lease() != row_.lease) {
    return Aborted("another writer has taken over source {}, or its collection was deleted",
                   Quote(key_.name));
  }
  if (batch.sequence() <= row_.sequence) {
    // If a newer connection stored the last batch, the producer may have sent other records under
    // this sequence number there. The batches that follow on this connection would not fit those.
    if (pipeline != nullptr && pipeline->connection < row_.connection)
      pipeline->refused_at = std::min(pipeline->refused_at, batch.sequence());
    return false;
  }
  if (batch.sequence() > row_.sequence + 1) {
    if (batch.anonymous() && row_.sequence == 0) {
      return NotFound(
          "this writer is unknown: its first batch failed, it was idle for over {} days, or it "
          "made way for newer ones",
          kAnonymousSourceDays);
    }
    return FailedPrecondition(
        "batch {} of source {} would leave a gap: the next is batch {}. Did an earlier one fail, "
        "or was the store restored?",
        batch.sequence(), Quote(key_.name), row_.sequence + 1);
  }
  if (pipeline == nullptr || !pipeline->IsBrokenBefore(batch.sequence())) return true;
  return FailedPrecondition(
      "batch {} of source {} was sent behind a batch that this connection did not store; send it "
      "again if it still follows",
      batch.sequence(), Quote(key_.name));
}

void Source::Advance(const wire::Source& batch, const Pipeline* pipeline,
                     const wire::AppendCounts& counts, int64_t age) {
  row_.anonymous = batch.anonymous();
  row_.sequence = batch.sequence();
  row_.offset = batch.position();
  row_.stored += counts.stored();
  row_.duplicates += counts.duplicates();
  row_.skipped += counts.skipped();
  row_.removed += counts.removed();
  row_.connection = pipeline != nullptr ? pipeline->connection : 0;
  row_.last_used = age;
}

void Source::Claim(int64_t age, wire::SourceClaimed& result) {
  row_.lease = RandomId();
  row_.last_used = age;
  result.set_lease(row_.lease);
  result.set_sequence(row_.sequence);
  result.set_position(row_.offset);
  CopyCounts(*result.mutable_counts());
}

void Source::CopyCounts(wire::AppendCounts& to) const {
  to.set_stored(row_.stored);
  to.set_duplicates(row_.duplicates);
  to.set_skipped(row_.skipped);
  to.set_removed(row_.removed);
}

Status DropIdleSources(Database& db, int64_t age) {
  return db.Run("DELETE FROM sources WHERE (anonymous OR sequence = 0) AND last_used < ?",
                age - kLongestIdleMs);
}

Status DropNamedSources(Database& db, std::string_view collection) {
  RETURN_IF_ERROR(db.Run("UPDATE erasures SET deletions = deletions + 1 WHERE collection = ?",
                         Text{collection}));
  return db.Run("INSERT OR IGNORE INTO garbage VALUES ('sources', ?)", Text{collection});
}

}  // namespace exampled::storage
