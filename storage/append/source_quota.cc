#include "storage/append/source_quota.h"

#include "base/text.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

// This is enough for about 65,000 of the client libraries' writers.
constexpr uint64_t kAnonymousQuota = 8 << 20;
// A writer that lost the reply to its first batch must still be known when it sends that again.
constexpr int64_t kShortestIdleMs = 60'000;
// Measuring reads all of a user's sources, so a user who is at the quota is measured no more often
// than this.
constexpr int64_t kMeasureEveryMs = 1000;
constexpr size_t kMaxEstimates = 1024;

// Returns the disk space of a source's row, given the combined size of its name and offset. The
// result is rounded up, so that an offset that grows a little seldom costs more. A long row gets an
// overflow page to itself.
uint64_t SourceRowBytes(size_t size) {
  constexpr size_t kLongestInline = 1800;
  return size <= kLongestInline ? (size + 64 + 127) / 128 * 128 : kLocalBytes + kPageBytes;
}

StatusOr<uint64_t> MeasureSources(Database& db, const Collection* collection, const SourceKey& key,
                                  bool anonymous) {
  const Tail no_tail;
  const Tail& tail = collection != nullptr ? collection->tail : no_tail;
  uint64_t bytes = 0;
  for (const SourceRow& source : tail.sources) {
    if (source.owner == key.owner && source.anonymous == anonymous)
      bytes += SourceRowBytes(source.name.size() + source.offset.size());
  }
  Rows row = db.Query(
      "SELECT name, length(position) FROM sources WHERE collection = ?1 AND owner = ?2 "
      "AND anonymous = ?3 AND (anonymous OR deletions >= "
      "coalesce((SELECT deletions FROM erasures WHERE collection = ?1), 0))",
      Text{key.collection}, key.owner, anonymous);
  while (row.Next()) {
    if (tail.FindSource(key.owner, row.Bytes(0)) == nullptr)
      bytes += SourceRowBytes(row.Bytes(0).size() + row.Int(1));
  }
  RETURN_IF_ERROR(row.status());
  return bytes;
}

// Deletes the least recently used quarter of the user's anonymous sources in the collection, except
// for `key` itself and any that were used within kShortestIdleMs.
Status EvictIdleSources(Database& db, const SourceKey& key, int64_t age) {
  return db.Run(
      "WITH times AS (SELECT last_used FROM sources WHERE collection = ?1 AND owner = ?2 AND "
      "anonymous) DELETE FROM sources WHERE collection = ?1 AND owner = ?2 AND anonymous AND "
      "name != ?3 AND last_used <= min(?4, (SELECT last_used FROM times ORDER BY last_used LIMIT 1 "
      "OFFSET (SELECT count(*) / 4 FROM times)))",
      Text{key.collection}, key.owner, key.name, age - kShortestIdleMs);
}

}  // namespace

Status SourceQuota::Reserve(Database& db, const Collection* collection, const Source& source,
                            bool anonymous, size_t offset_size, uint64_t named_quota, int64_t age) {
  const SourceKey& key = source.key();
  const uint64_t needed = SourceRowBytes(key.name.size() + offset_size);
  const uint64_t held = source.is_stored() && source.row().anonymous == anonymous
                            ? SourceRowBytes(key.name.size() + source.row().offset.size())
                            : 0;
  if (needed <= held) return OkStatus();

  if (estimates_.size() == kMaxEstimates) Reset();
  const auto [entry, is_new] =
      estimates_.try_emplace({std::string(key.collection), key.owner, anonymous});
  Estimate& estimate = entry->second;
  const uint64_t quota = anonymous ? kAnonymousQuota : named_quota;
  const auto fits = [&] { return estimate.bytes + needed - held <= quota; };
  if (is_new || (!fits() && age - estimate.measured_at >= kMeasureEveryMs)) {
    ASSIGN_OR_RETURN(estimate.bytes, MeasureSources(db, collection, key, anonymous));
    if (anonymous && !fits()) {
      RETURN_IF_ERROR(EvictIdleSources(db, key, age));
      ASSIGN_OR_RETURN(estimate.bytes, MeasureSources(db, collection, key, anonymous));
    }
    estimate.measured_at = age;
  }
  if (fits()) {
    estimate.bytes += needed - held;
    return OkStatus();
  }
  if (anonymous) {
    return Unavailable(
        "you have made too many writers for collection {} in the last minute; keep one open",
        Quote(key.collection));
  }
  return ResourceExhausted(
      "your sources in collection {} take {}, which is all that max_source_bytes allows; raise "
      "that setting. With import --source, many files share one name",
      Quote(key.collection), ByteSize(estimate.bytes));
}

}  // namespace exampled::storage
