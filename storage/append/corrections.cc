#include "storage/append/corrections.h"

#include <vector>

#include "storage/chunk/chunk_reader.h"
#include "storage/collection/replacements.h"
#include "storage/maintenance/removal.h"
#include "storage/read/tokens.h"

namespace exampled::storage {

StatusOr<std::optional<OpenCollection::Verdict>> Corrections::Find(const Collection& collection,
                                                                   uint64_t next,
                                                                   RecordView& record) {
  using Verdict = OpenCollection::Verdict;
  if (!record.example) return InvalidArgument("has no example to put in place of the old one");
  if (record.token.empty()) return InvalidArgument("has no token to say which record it replaces");
  const StatusOr<std::optional<uint64_t>> old = FindRecord(db_, collection, record.token);
  if (absl::IsNotFound(old.status())) return std::nullopt;
  if (absl::IsInvalidArgument(old.status()) || absl::IsFailedPrecondition(old.status()) ||
      absl::IsOutOfRange(old.status())) {
    return InvalidArgument("can replace nothing: {}", Message(old.status()));
  }
  RETURN_IF_ERROR(old.status());
  if (!*old) return Verdict::kRemoved;
  if (corrections_.contains(**old))
    return InvalidArgument("replaces the same record as an earlier one of its batch");
  ChunkReader chunks(db_, collection, false);
  Record stored;
  RETURN_IF_ERROR(chunks.Read(**old, stored));
  if (stored.example == *record.example) return Verdict::kDuplicate;
  record.token = (corrections_[**old] = {next, std::string(stored.producer_token)}).producer_token;
  return Verdict::kNew;
}

Status Corrections::TakeOverTokens(OpenCollection& target) const {
  for (const auto& [old, correction] : corrections_) {
    RETURN_IF_ERROR(Replacements(db_, target.collection()).Add(old, correction.position));
    if (!correction.producer_token.empty())
      RETURN_IF_ERROR(target.MoveToken(correction.producer_token, old, correction.position));
  }
  return OkStatus();
}

Status Corrections::EraseOld(std::string_view collection) const {
  std::vector<uint64_t> positions;
  positions.reserve(corrections_.size());
  for (const auto& [old, correction] : corrections_) positions.push_back(old);
  ASSIGN_OR_RETURN(Collection current, GetCollection(db_, collection));
  const auto all = [](const Record& /*record*/) { return true; };
  for (std::span<const uint64_t> rest = positions; !rest.empty();)
    RETURN_IF_ERROR(RemoveListed(db_, current, rest, {}, all, TokenFate::kTakenOver).status());
  return OkStatus();
}

}  // namespace exampled::storage
