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
    ASSIGN_OR_RETURN(const std::optional<ResumePoint> point,
                     FindProducerToken(db, collection, token));
    if (!point) {
      return NotFound("token {} is unknown in collection {}", Quote(token), Quote(collection.name));
    }
    return ResolvedToken{*point, collection.next};
  }
  std::optional<ResumePoint> point = ParseMinted(token);
  if (!point) return InvalidArgument("token {} is garbled: was it cut or changed?", Quote(token));
  ASSIGN_OR_RETURN(const uint64_t horizon, HorizonOf(db, collection, point->identity));
  if (Reach(*point) > horizon) return PastRestore(collection);
  return ResolvedToken{*point, horizon};
}

StatusOr<std::optional<ResumePoint>> FindProducerToken(Database& db, const Collection& collection,
                                                       std::string_view token) {
  const CheckedOverflow checked(db);
  Rows row = db.Query("SELECT resume_at, marker FROM tokens WHERE collection = ? AND token = ?",
                      collection.id, token);
  if (!row.Next()) {
    RETURN_IF_ERROR(row.status());
    return std::nullopt;
  }
  ResumePoint point{.step = static_cast<uint64_t>(row.Int(0))};
  if (row.Int(1) == 0) point.record = point.step - 1;
  return point;
}

}  // namespace exampled::storage
