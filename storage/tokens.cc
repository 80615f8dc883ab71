#include "storage/tokens.h"

#include <algorithm>

#include "proto/names.h"
#include "proto/text.h"
#include "storage/identity.h"

namespace exampled::storage {
namespace {

// The position after the last one that the token speaks of.
uint64_t Reach(const Place& place) {
  const uint64_t by_step = place.fixed ? place.fixed->range.end : place.lease ? 0 : place.step;
  return std::max(by_step, place.record ? *place.record + 1 : 0);
}

}  // namespace

StatusOr<ResolvedToken> ResolveToken(Database& db, const Collection& collection,
                                     std::string_view token) {
  if (!token.starts_with(kMintedPrefix)) {
    ASSIGN_OR_RETURN(const std::optional<Place> place, FindProducerToken(db, collection, token));
    if (!place) {
      return NotFound("token {} is unknown in collection {}", Quote(token), Quote(collection.name));
    }
    return ResolvedToken{*place, collection.next};
  }
  std::optional<Place> place = ParseMinted(token);
  if (!place) return InvalidArgument("token {} is garbled: was it cut or changed?", Quote(token));
  ASSIGN_OR_RETURN(const uint64_t horizon, HorizonOf(db, collection, place->identity));
  if (Reach(*place) > horizon) return PastRestore(collection);
  return ResolvedToken{*place, horizon};
}

StatusOr<std::optional<Place>> FindProducerToken(Database& db, const Collection& collection,
                                                 std::string_view token) {
  const CheckedOverflow checked(db);
  Rows row = db.Query("SELECT resume_at, marker FROM tokens WHERE collection = ? AND token = ?",
                      collection.id, token);
  if (!row.Next()) {
    RETURN_IF_ERROR(row.status());
    return std::nullopt;
  }
  Place place{.step = static_cast<uint64_t>(row.Int(0))};
  if (row.Int(1) == 0) place.record = place.step - 1;
  return place;
}

}  // namespace exampled::storage
