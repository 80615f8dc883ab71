#include "storage/collection/token_quota.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include <exampled/limits.h>

#include "storage/collection/replacements.h"
#include "storage/collection/token_index.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

// This is more than one call of RemoveSome retires, so that deleting old tokens keeps up.
constexpr int64_t kTokensAtOnce = 4096;
constexpr int64_t kTokenBytesAtOnce = 4 << 20;

// A token's share of the token index, with the entries that wait for a merge.
constexpr uint64_t kIndexBytes = 32;

// A marker or a retired token has a row in its own table. A long one gets an overflow page.
uint64_t OtherTokenBytes(size_t token_size) {
  constexpr size_t kLongestInline = 1900;
  return kIndexBytes + (token_size <= kLongestInline ? token_size + 16 : kLocalBytes + kPageBytes);
}

struct TokenRow {
  uint64_t resume_at = 0;
  std::string token;
};

// Takes one transaction's worth of rows from a query for `resume_at` and `token`.
StatusOr<std::vector<TokenRow>> TakeRows(Rows rows, WorkLimit work) {
  std::vector<TokenRow> taken;
  for (int64_t budget = work.Of(kTokenBytesAtOnce); budget > 0 && rows.Next();) {
    taken.push_back({static_cast<uint64_t>(rows.Int(0)), std::string(rows.Bytes(1))});
    budget -= OtherTokenBytes(taken.back().token.size());
  }
  RETURN_IF_ERROR(rows.status());
  return taken;
}

Status DeleteMarker(Database& db, Collection& collection, const TokenRow& row) {
  SaturatingSubtract(collection.other_token_bytes, OtherTokenBytes(row.token.size()));
  return db.Run("DELETE FROM markers WHERE collection = ? AND resume_at = ? AND token = ?",
                collection.id, row.resume_at, row.token);
}

Status DeleteRetired(Database& db, Collection& collection, const TokenRow& row) {
  SaturatingSubtract(collection.other_token_bytes, OtherTokenBytes(row.token.size()));
  SaturatingSubtract(collection.retired, 1);
  return db.Run("DELETE FROM retired_tokens WHERE collection = ? AND resume_at = ? AND token = ?",
                collection.id, row.resume_at, row.token);
}

StatusOr<bool> RetireMarkers(Database& db, Collection& collection, WorkLimit work) {
  ASSIGN_OR_RETURN(
      const std::vector<TokenRow> markers,
      TakeRows(
          db.Query("SELECT resume_at, token FROM markers WHERE collection = ? AND resume_at < ? "
                   "LIMIT ?",
                   collection.id, collection.purged, work.Of(kTokensAtOnce)),
          work));
  for (const TokenRow& marker : markers) {
    RETURN_IF_ERROR(DeleteMarker(db, collection, marker));
    RETURN_IF_ERROR(RetireToken(db, collection, marker.resume_at, marker.token));
  }
  return !markers.empty();
}

StatusOr<bool> DeleteOldestTokens(Database& db, Collection& collection, WorkLimit work,
                                  uint64_t quota) {
  const auto too_many = [&] {
    return collection.retired > kRememberedTokens || collection.other_token_bytes > quota;
  };
  if (!too_many()) return false;
  const bool retired = collection.retired != 0;
  ASSIGN_OR_RETURN(
      const std::vector<TokenRow> oldest,
      TakeRows(
          db.Query(retired ? "SELECT resume_at, token FROM retired_tokens WHERE collection = ? "
                             "ORDER BY resume_at, token LIMIT ?"
                           : "SELECT resume_at, token FROM markers WHERE collection = ? "
                             "ORDER BY resume_at, serial LIMIT ?",
                   collection.id, work.Of(kTokensAtOnce)),
          work));
  // The counter is too high if a repair has dropped rows.
  if (oldest.empty()) (retired ? collection.retired : collection.other_token_bytes) = 0;
  size_t deleted = 0;
  for (; deleted < oldest.size() && too_many(); ++deleted) {
    RETURN_IF_ERROR(retired ? DeleteRetired(db, collection, oldest[deleted])
                            : DeleteMarker(db, collection, oldest[deleted]));
  }
  TokenIndex index(db, collection);
  if (retired && deleted != 0) {
    Replacements replacements(db, collection);
    for (const TokenRow& row : std::span(oldest).first(deleted)) {
      const uint64_t position = std::max<uint64_t>(row.resume_at, 1) - 1;
      ASSIGN_OR_RETURN(const bool replaces, replacements.Contains(position));
      if (replaces) RETURN_IF_ERROR(replacements.Forget({position, position + 1}));
    }
    // Before all three of these positions, no record, marker or retired token is left.
    ASSIGN_OR_RETURN(const uint64_t marker,
                     db.Number(INT64_MAX, "SELECT min(resume_at) FROM markers WHERE collection = ?",
                               collection.id));
    RETURN_IF_ERROR(index.RemoveAllBefore(
        std::min({collection.purged, marker, oldest[deleted - 1].resume_at})));
  }
  for (const TokenRow& row : std::span(oldest).first(deleted))
    RETURN_IF_ERROR(index.Remove(row.token, row.resume_at));
  RETURN_IF_ERROR(index.Flush());
  return true;
}

}  // namespace

uint64_t LiveTokenBytes(size_t token_size) {
  constexpr uint64_t kEntryBytes = 16;
  return kEntryBytes + (token_size == 0 ? 0 : token_size + kIndexBytes);
}

void SaturatingSubtract(uint64_t& counter, uint64_t amount) {
  counter -= std::min(counter, amount);
}

Status AddMarker(Database& db, Collection& collection, uint64_t resume_at, std::string_view token) {
  collection.other_token_bytes += OtherTokenBytes(token.size());
  return db.Run("INSERT INTO markers VALUES (?, ?, ?, ?)", collection.id, resume_at, token,
                ++collection.markers_added);
}

Status RetireToken(Database& db, Collection& collection, uint64_t resume_at,
                   std::string_view token) {
  RETURN_IF_ERROR(db.Run("INSERT OR IGNORE INTO retired_tokens VALUES (?, ?, ?)", collection.id,
                         resume_at, token));
  collection.retired += db.changes();
  collection.other_token_bytes += db.changes() * OtherTokenBytes(token.size());
  return OkStatus();
}

StatusOr<bool> TrimTokens(Database& db, Collection& collection, WorkLimit work, uint64_t quota) {
  ASSIGN_OR_RETURN(const bool retired, RetireMarkers(db, collection, work));
  ASSIGN_OR_RETURN(const bool forgot, DeleteOldestTokens(db, collection, work, quota));
  return retired || forgot;
}

}  // namespace exampled::storage
