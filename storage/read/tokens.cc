#include "storage/read/tokens.h"

#include <algorithm>

#include "base/names.h"
#include "base/text.h"
#include "storage/collection/identity.h"
#include "storage/collection/replacements.h"

namespace exampled::storage {
namespace {

// Returns the position after the last one that the token covers.
uint64_t Reach(const ResumePoint& point) {
  const uint64_t by_step = point.fixed ? point.fixed->range.end : point.lease ? 0 : point.step;
  return std::max(by_step, point.record ? *point.record + 1 : 0);
}

}  // namespace

StatusOr<ResolvedToken> ResolveToken(Database& db, const Collection& collection,
                                     std::string_view token) {
  if (!token.starts_with(kMintedPrefix)) {
    TokenIndex index(db, collection);
    ASSIGN_OR_RETURN(const std::optional<TokenValue> value,
                     FindProducerToken(collection, index, token));
    if (!value) {
      return NotFound("token {} is unknown in collection {}", Quote(token), Quote(collection.name));
    }
    ResumePoint point{.step = value->resume_at};
    if (!value->marker) {
      point.record = point.step - 1;
      ASSIGN_OR_RETURN(const uint64_t original,
                       Replacements(db, collection).OriginalOf(*point.record));
      point.step = original + 1;
    }
    return ResolvedToken{point, collection.next};
  }
  std::optional<ResumePoint> point = ParseMinted(token);
  if (!point) return InvalidArgument("token {} is garbled: was it cut or changed?", Quote(token));
  ASSIGN_OR_RETURN(const uint64_t horizon, HorizonOf(db, collection, point->identity));
  if (Reach(*point) > horizon) return PastRestore(collection);
  return ResolvedToken{*point, horizon};
}

StatusOr<std::optional<uint64_t>> FindRecord(Database& db, const Collection& collection,
                                             std::string_view token) {
  ASSIGN_OR_RETURN(const ResolvedToken resolved, ResolveToken(db, collection, token));
  if (!resolved.point.record) return NamesNoRecord(token);
  ASSIGN_OR_RETURN(const uint64_t position,
                   Replacements(db, collection).LatestOf(*resolved.point.record));
  ASSIGN_OR_RETURN(const uint64_t next_left, Gaps(db, collection).SkipRemoved(position));
  return next_left == position ? std::optional(position) : std::nullopt;
}

Status NamesNoRecord(std::string_view token) {
  return InvalidArgument("token {} names a place between records, not a record", Quote(token));
}

StatusOr<std::optional<TokenValue>> FindProducerToken(const Collection& collection,
                                                      TokenIndex& index, std::string_view token) {
  uint64_t position = collection.sealed();
  for (const Tail::Entry& entry : collection.tail.records) {
    ++position;
    if (!token.empty() && entry.token == token) return TokenValue{.resume_at = position};
  }
  return index.Find(token);
}

}  // namespace exampled::storage
