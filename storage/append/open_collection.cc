#include "storage/append/open_collection.h"

#include "storage/chunk/chunk_reader.h"
#include "storage/chunk/seal.h"
#include "storage/collection/arrivals.h"
#include "storage/collection/identity.h"
#include "storage/collection/token_quota.h"
#include "storage/maintenance/compaction.h"
#include "storage/read/tokens.h"

namespace exampled::storage {

Status OpenCollection::Prepare(std::span<const RecordView> records, size_t source_bytes,
                               bool compress) {
  if (chunks_) return OkStatus();
  size_t bytes = 0;
  bool has_markers = false;
  for (const RecordView& record : records) {
    bytes += record.example.value_or("").size() + record.token.size();
    has_markers |= !record.example;
  }
  if (!records.empty()) RETURN_IF_ERROR(SetCompression(db_, collection_, compress));
  // A run's first append changes the collection's row anyway. Keeping it out of the tail spares a
  // page in each collection that gets only one.
  const bool is_first =
      !records.empty() && (collection_.appending_run != run_ || collection_.next == 0);
  if (!is_first && !has_markers && collection_.tail.HasRoomFor(records.size(), bytes, source_bytes))
    return OkStatus();
  return BypassTail();
}

Status OpenCollection::BypassTail() {
  if (chunks_) return OkStatus();
  RETURN_IF_ERROR(chunks_.emplace(db_, collection_, false).Resume(collection_));
  return SealTail(db_, collection_, *chunks_, tokens_);
}

StatusOr<OpenCollection::Verdict> OpenCollection::ReserveToken(const RecordView& record,
                                                               const NewRecords& accepted) {
  const bool marker = !record.example;
  const uint64_t next = collection_.next + accepted.examples.size();
  ASSIGN_OR_RETURN(const std::optional<TokenValue> known,
                   FindProducerToken(collection_, tokens_, record.token));
  if (!known) {
    RETURN_IF_ERROR(tokens_.Put(record.token, {next + (marker ? 0 : 1), marker}));
    return Verdict::kNew;
  }
  if (known->resume_at > next)
    return DataLoss("the store is damaged: the index of tokens contradicts itself");
  const auto verdict = [](bool same) { return same ? Verdict::kDuplicate : Verdict::kConflict; };
  if (marker || known->marker) return verdict(marker && known->marker);
  const uint64_t position = known->resume_at - 1;
  if (position >= collection_.next)
    return verdict(accepted.examples[position - collection_.next].example == record.example);
  // The removed example is no longer there to compare with, and it must not be stored again.
  ASSIGN_OR_RETURN(const uint64_t next_left, Gaps(db_, collection_).SkipRemoved(position));
  if (next_left != position) return Verdict::kRemoved;
  if (chunks_ && position >= chunks_->chunk_begin()) RETURN_IF_ERROR(chunks_->Save());
  ChunkReader reader(db_, collection_, false);
  Record stored;
  RETURN_IF_ERROR(reader.Read(position, stored));
  return verdict(stored.example == record.example);
}

void OpenCollection::Release(const NewRecords& records) {
  for (const RecordView& record : records.examples) {
    if (!record.token.empty()) tokens_.CancelPut(record.token);
  }
  for (const auto& [resume_at, token] : records.markers) tokens_.CancelPut(token);
}

Status OpenCollection::Add(const NewRecords& records, Now now) {
  if (!chunks_) Release(records);
  for (const auto& [resume_at, token] : records.markers)
    RETURN_IF_ERROR(AddMarker(db_, collection_, resume_at, token));
  const Now arrival = NextArrival(collection_, now);
  if (!records.examples.empty()) {
    RETURN_IF_ERROR(RenewIdentity(db_, collection_, run_));
    if (chunks_) RETURN_IF_ERROR(SaveArrival(db_, collection_, collection_.next, arrival));
  }
  for (const RecordView& record : records.examples) {
    if (chunks_) {
      RETURN_IF_ERROR(chunks_->Add({collection_.next, *record.example, record.token}));
    } else {
      collection_.tail.records.push_back(
          {std::string(*record.example), std::string(record.token), arrival});
      collection_.tail.changed = true;
    }
    ++collection_.next;
    ++collection_.records;
    collection_.bytes += record.example->size();
    collection_.live_token_bytes += LiveTokenBytes(record.token.size());
  }
  return tokens_.FlushIfLarge();
}

Status OpenCollection::MoveToken(std::string_view token, uint64_t from, uint64_t to) {
  RETURN_IF_ERROR(tokens_.Remove(token, from + 1));
  return tokens_.Put(token, {.resume_at = to + 1});
}

Status OpenCollection::SaveSource(const SourceRow& source) {
  if (chunks_) return SaveSourceRow(db_, collection_.name, source);
  collection_.tail.PutSource(source);
  return OkStatus();
}

Status OpenCollection::Save() {
  if (chunks_) RETURN_IF_ERROR(chunks_->Save());
  RETURN_IF_ERROR(tokens_.Flush());
  return SaveCollection(db_, collection_);
}

}  // namespace exampled::storage
