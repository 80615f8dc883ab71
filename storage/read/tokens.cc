#include "storage/read/tokens.h"

#include <algorithm>

#include "base/names.h"
#include "base/text.h"
#include "storage/collection/identity.h"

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
    if (!value->marker) point.record = point.step - 1;
    return ResolvedToken{point, collection.next};
  }
  std::optional<ResumePoint> point = ParseMinted(token);
  if (!point) return InvalidArgument("token {} is garbled: was it cut or changed?", Quote(token));
  ASSIGN_OR_RETURN(const uint64_t horizon, HorizonOf(db, collection, point->identity));
  if (Reach(*point) > horizon) return PastRestore(collection);
  return ResolvedToken{*point, horizon};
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
