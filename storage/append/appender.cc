#include "storage/append/appender.h"

#include "base/names.h"
#include "base/text.h"
#include "exampled/proto/protocol.pb.h"
#include "storage/append/source_quota.h"
#include "storage/chunk/chunk_reader.h"
#include "storage/collection/arrivals.h"
#include "storage/collection/identity.h"
#include "storage/collection/schemas.h"
#include "storage/collection/token_quota.h"
#include "storage/read/tokens.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr int kMaxRefusalsListed = 100;

Status CheckRecord(const RecordView& record, ExampleCheck check) {
  RETURN_IF_ERROR(CheckTokenSize(record.token.size()));
  if (record.example) return check(*record.example);
  if (!record.token.empty()) return OkStatus();
  return InvalidArgument("has neither an example nor a token of the producer's own");
}

}  // namespace

Status Appender::Append(const wire::Append& request, std::span<const RecordView> records,
                        Owner owner, ExampleCheck check, const CollectionLimits& limits,
                        Pipeline* pipeline, wire::Appended& result) {
  RETURN_IF_ERROR(CheckName("collection", request.collection()));
  result.Clear();
  const wire::Source& batch = request.source();
  std::optional<Source> source;
  if (request.has_source()) {
    ASSIGN_OR_RETURN(source, Source::Load(db_, {request.collection(), owner, batch.name()}, run_));
    ASSIGN_OR_RETURN(const bool is_next, source->Admit(batch, pipeline));
    result.set_repeat(!is_next);
  }
  if (!result.repeat()) {
    const bool new_named_source = source && !source->is_stored() && !batch.anonymous();
    if (!records.empty() || new_named_source) RETURN_IF_ERROR(space_status_);
    if (source) {
      RETURN_IF_ERROR(source_quota_.Reserve(db_, *source, batch.anonymous(),
                                            batch.position().size(), limits.source_quota(),
                                            now_.age));
    }
    RETURN_IF_ERROR(AddRecords(request, records, check, limits, result));
    if (source) RETURN_IF_ERROR(source->Advance(db_, batch, pipeline, result.counts(), now_.age));
  }
  if (source) source->CopyCounts(*result.mutable_source_counts());
  return OkStatus();
}

Status Appender::AddRecords(const wire::Append& request, std::span<const RecordView> records,
                            ExampleCheck check, const CollectionLimits& limits,
                            wire::Appended& result) {
  bool created = false;
  ASSIGN_OR_RETURN(Target* const target, Open(request.collection(), created));
  Accepted accepted;
  if (Status refused = SelectNew(*target, request.skip_invalid(), records, check, accepted, result);
      !refused.ok()) {
    RETURN_IF_ERROR(UnindexTokens(*target, accepted));
    if (!created) return refused;
    RETURN_IF_ERROR(db_.Run("DELETE FROM collections WHERE id = ?", target->collection.id));
    targets_.erase(request.collection());
    return refused;
  }
  if (limits.expires()) grown_.try_emplace(request.collection(), target->collection, limits);
  return AddToChunks(*target, accepted);
}

Status Appender::ClaimSource(const wire::ClaimSource& request, Owner owner,
                             const CollectionLimits& limits, wire::SourceClaimed& result) {
  RETURN_IF_ERROR(CheckName("collection", request.collection()));
  ASSIGN_OR_RETURN(Source source,
                   Source::Load(db_, {request.collection(), owner, request.name()}, run_));
  if (!source.is_stored()) {
    RETURN_IF_ERROR(space_status_);
    RETURN_IF_ERROR(source_quota_.Reserve(db_, source, false, 0, limits.source_quota(), now_.age));
  }
  return source.Claim(db_, now_.age, result);
}

StatusOr<uint64_t> Appender::SchemaId(std::string_view collection) {
  const auto open = targets_.find(collection);
  if (open != targets_.end() && open->second.schema_id) return *open->second.schema_id;
  ASSIGN_OR_RETURN(const uint64_t id, LoadSchemaId(db_, collection));
  if (open != targets_.end()) open->second.schema_id = id;
  return id;
}

StatusOr<Appender::Target*> Appender::Open(const std::string& name, bool& created) {
  if (const auto open = targets_.find(name); open != targets_.end()) return &open->second;
  ASSIGN_OR_RETURN(std::optional<Collection> collection, FindCollection(db_, name));
  created = !collection;
  if (created) {
    RETURN_IF_ERROR(space_status_);
    ASSIGN_OR_RETURN(collection, CreateCollection(db_, name));
    collection->appending_run = run_;
  }
  ASSIGN_OR_RETURN(Chunk tail, Chunk::Tail(db_, *collection));
  return &targets_.emplace(name, Target{*std::move(collection), std::move(tail)}).first->second;
}

Status Appender::SelectNew(Target& target, bool skip_invalid, std::span<const RecordView> records,
                           ExampleCheck check, Accepted& accepted, wire::Appended& result) {
  if (target.collection.next + records.size() >= kPositionLimit) {
    return FailedPrecondition("collection {} has used up its positions",
                              Quote(target.collection.name));
  }
  wire::AppendCounts& counts = *result.mutable_counts();
  accepted.examples.reserve(records.size());
  for (size_t i = 0; i < records.size(); ++i) {
    RecordView record = records[i];
    if (!HasOwnToken(record)) record.token = {};
    Status refusal = CheckRecord(record, check);
    if (refusal.ok() && !record.token.empty()) {
      ASSIGN_OR_RETURN(const TokenStatus verdict, IndexToken(target, record, accepted));
      if (verdict == TokenStatus::kRemoved) counts.set_removed(counts.removed() + 1);
      if (verdict == TokenStatus::kDuplicate || verdict == TokenStatus::kRemoved) {
        counts.set_duplicates(counts.duplicates() + 1);
        continue;
      }
      if (verdict == TokenStatus::kConflict) {
        refusal = AlreadyExists("has the token {}, which a different record already has",
                                Quote(record.token));
      }
    }
    if (refusal.ok() && record.example) {
      accepted.examples.push_back(record);
    } else if (refusal.ok()) {
      accepted.markers.emplace_back(target.collection.next + accepted.examples.size(),
                                    record.token);
    } else {
      if (result.refusals_size() < kMaxRefusalsListed) {
        wire::Refusal& listed = *result.add_refusals();
        listed.set_index(static_cast<uint32_t>(i));
        listed.set_reason(std::string(Message(refusal)));
      }
      if (!skip_invalid) {
        return ErrorKind{refusal.code()}("record {} of the batch {}; none of the batch is stored",
                                         Commas(i), Message(refusal));
      }
      counts.set_skipped(counts.skipped() + 1);
    }
  }
  counts.set_stored(accepted.examples.size());
  return OkStatus();
}

StatusOr<Appender::TokenStatus> Appender::IndexToken(Target& target, const RecordView& record,
                                                     const Accepted& accepted) {
  const Collection& collection = target.collection;
  const bool marker = !record.example;
  const uint64_t resume_at = collection.next + accepted.examples.size() + (marker ? 0 : 1);
  {
    const CheckedOverflow checked(db_);
    RETURN_IF_ERROR(db_.Run("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?)", collection.id,
                            record.token, resume_at, marker));
  }
  if (db_.changes() != 0) return TokenStatus::kNew;

  const auto verdict = [](bool same) {
    return same ? TokenStatus::kDuplicate : TokenStatus::kConflict;
  };
  ASSIGN_OR_RETURN(const std::optional<ResumePoint> known,
                   FindProducerToken(db_, collection, record.token));
  if (!known || known->step > resume_at - (marker ? 0 : 1)) {
    return DataLoss("the store is damaged: the index of tokens contradicts itself");
  }
  if (marker || !known->record) return verdict(marker && !known->record);
  const uint64_t position = *known->record;
  if (position >= collection.next) {
    return verdict(accepted.examples[position - collection.next].example == record.example);
  }
  // The removed example is no longer there to compare with, and it must not be stored again.
  ASSIGN_OR_RETURN(const uint64_t next_left, Gaps(db_, collection).SkipRemoved(position));
  if (next_left != position) return TokenStatus::kRemoved;
  RETURN_IF_ERROR(target.tail.Save(db_));
  ChunkReader chunks(db_, collection, false);
  Record stored;
  RETURN_IF_ERROR(chunks.Read(position, stored));
  return verdict(stored.example == record.example);
}

Status Appender::UnindexTokens(const Target& target, const Accepted& accepted) {
  const auto remove = [&](std::string_view token) {
    return db_.Run("DELETE FROM tokens WHERE collection = ? AND token = ?", target.collection.id,
                   token);
  };
  for (const RecordView& record : accepted.examples) {
    if (!record.token.empty()) RETURN_IF_ERROR(remove(record.token));
  }
  for (const auto& marker : accepted.markers) RETURN_IF_ERROR(remove(marker.second));
  return OkStatus();
}

Status Appender::AddToChunks(Target& target, const Accepted& accepted) {
  Collection& collection = target.collection;
  for (const auto& [resume_at, token] : accepted.markers) {
    RETURN_IF_ERROR(AddMarker(db_, collection, resume_at, token));
  }
  if (accepted.examples.empty()) return OkStatus();
  RETURN_IF_ERROR(RenewIdentity(db_, collection, run_));
  RETURN_IF_ERROR(NoteArrival(db_, collection, now_));
  for (const RecordView& record : accepted.examples) {
    RETURN_IF_ERROR(target.tail.Append(db_, *record.example, record.token));
    collection.bytes += record.example->size();
    collection.live_token_bytes += LiveTokenBytes(record.token.size());
  }
  collection.next += accepted.examples.size();
  collection.records += accepted.examples.size();
  return OkStatus();
}

Status Appender::Flush() {
  for (auto& [name, target] : std::exchange(targets_, {})) {
    RETURN_IF_ERROR(target.tail.Save(db_));
    RETURN_IF_ERROR(SaveCollection(db_, target.collection));
  }
  return OkStatus();
}

Status Appender::Finish() {
  RETURN_IF_ERROR(Flush());
  for (const auto& [name, grown] : grown_) {
    // A damaged chunk among the oldest records does not stop appends, and background retention
    // reports it. A damaged B-tree page does stop them here, because it fails the transaction.
    const Status status = ExpireToKeepUp(db_, grown.first, grown.second, now_, expired_[name]);
    if (!absl::IsDataLoss(status)) RETURN_IF_ERROR(status);
  }
  return OkStatus();
}

}  // namespace exampled::storage
