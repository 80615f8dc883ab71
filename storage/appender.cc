#include "storage/appender.h"

#include "exampled/proto/protocol.pb.h"
#include "proto/names.h"
#include "proto/text.h"
#include "storage/arrivals.h"
#include "storage/chunk_reader.h"
#include "storage/format.h"
#include "storage/schemas.h"
#include "storage/sources.h"
#include "storage/tokens.h"

namespace exampled::storage {
namespace {

constexpr int kMostRefusalsListed = 100;

Status CheckRecord(const RecordView& record, ExampleCheck check) {
  RETURN_IF_ERROR(CheckTokenSize(record.token.size()));
  if (record.example) return check(*record.example);
  if (!record.token.empty()) return OkStatus();
  return InvalidArgument("has neither an example nor a token of the producer's own");
}

}  // namespace

Status Appender::Append(const wire::Append& request, std::span<const RecordView> records,
                        Owner owner, ExampleCheck check, wire::Appended& result) {
  RETURN_IF_ERROR(CheckName("collection", request.collection()));
  std::optional<Source> source;
  if (request.has_source()) {
    ASSIGN_OR_RETURN(
        source, Source::Load(db_, sources_, request.collection(), owner, request.source().name()));
    ASSIGN_OR_RETURN(const bool is_next, source->Admit(request.source()));
    result.set_repeat(!is_next);
  }
  if (!result.repeat()) {
    if (!records.empty()) RETURN_IF_ERROR(room_);
    bool created = false;
    ASSIGN_OR_RETURN(Target* const target, Open(request.collection(), created));
    Accepted accepted;
    if (Status refused = Sift(*target, request.skip_invalid(), records, check, accepted, result);
        !refused.ok()) {
      RETURN_IF_ERROR(Unindex(*target, accepted));
      if (!created) return refused;
      RETURN_IF_ERROR(db_.Run("DELETE FROM collections WHERE id = ?", target->collection.id));
      targets_.erase(request.collection());
      return refused;
    }
    RETURN_IF_ERROR(Pack(*target, accepted));
    if (source) RETURN_IF_ERROR(source->Advance(db_, request.source(), result.counts(), now_.age));
  }
  if (source) source->CopyCounts(*result.mutable_source_counts());
  return OkStatus();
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
    ASSIGN_OR_RETURN(collection, CreateCollection(db_, name));
  }
  ASSIGN_OR_RETURN(Chunk tail, Chunk::Tail(db_, *collection));
  return &targets_.emplace(name, Target{*std::move(collection), std::move(tail)}).first->second;
}

Status Appender::Sift(Target& target, bool skip_invalid, std::span<const RecordView> records,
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
      ASSIGN_OR_RETURN(const Verdict verdict, Index(target, record, accepted));
      if (verdict == Verdict::kDuplicate) {
        counts.set_duplicates(counts.duplicates() + 1);
        continue;
      }
      if (verdict == Verdict::kConflict) {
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
      if (result.refusals_size() < kMostRefusalsListed) {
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

StatusOr<Appender::Verdict> Appender::Index(Target& target, const RecordView& record,
                                            const Accepted& accepted) {
  const Collection& collection = target.collection;
  const bool marker = !record.example;
  const uint64_t resume_at = collection.next + accepted.examples.size() + (marker ? 0 : 1);
  {
    const CheckedOverflow checked(db_);
    RETURN_IF_ERROR(db_.Run("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?)", collection.id,
                            record.token, resume_at, marker));
  }
  if (db_.changes() != 0) return Verdict::kNew;

  const auto verdict = [](bool same) { return same ? Verdict::kDuplicate : Verdict::kConflict; };
  ASSIGN_OR_RETURN(const std::optional<Place> known,
                   FindProducerToken(db_, collection, record.token));
  if (!known || known->step > resume_at - (marker ? 0 : 1)) {
    return DataLoss("the store is damaged: the index of tokens contradicts itself");
  }
  if (marker || !known->record) return verdict(marker && !known->record);
  const uint64_t position = *known->record;
  if (position >= collection.next) {
    return verdict(accepted.examples[position - collection.next].example == record.example);
  }
  // Nothing is kept of a removed example to compare with, and it must not come back.
  ASSIGN_OR_RETURN(const uint64_t next_left, Gaps(db_, collection).SkipRemoved(position));
  if (next_left != position) return Verdict::kDuplicate;
  RETURN_IF_ERROR(target.tail.Save(db_));
  ChunkReader chunks(db_, collection, false);
  Record stored;
  RETURN_IF_ERROR(chunks.Read(position, stored));
  return verdict(stored.example == record.example);
}

Status Appender::Unindex(const Target& target, const Accepted& accepted) {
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

Status Appender::Pack(Target& target, const Accepted& accepted) {
  Collection& collection = target.collection;
  for (const auto& [resume_at, token] : accepted.markers) {
    RETURN_IF_ERROR(
        db_.Run("INSERT INTO markers VALUES (?, ?, ?)", collection.id, resume_at, token));
  }
  if (accepted.examples.empty()) return OkStatus();
  RETURN_IF_ERROR(NoteArrival(db_, collection, now_));
  for (const RecordView& record : accepted.examples) {
    RETURN_IF_ERROR(target.tail.Append(db_, *record.example, record.token));
    collection.bytes += record.example->size();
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

}  // namespace exampled::storage
