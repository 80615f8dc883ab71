#include "storage/append/appender.h"

#include <exampled/limits.h>

#include "base/names.h"
#include "base/text.h"
#include "exampled/proto/protocol.pb.h"
#include "storage/append/source_quota.h"
#include "storage/chunk/seal.h"
#include "storage/collection/schemas.h"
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

using Verdict = OpenCollection::Verdict;

// Decides about the record that comes after `accepted`, and leaves it with the token to store. A
// refusal goes into `refusal`.
StatusOr<Verdict> Judge(OpenCollection& target, Corrections* corrections, ExampleCheck check,
                        const NewRecords& accepted, RecordView& record, Status& refusal) {
  if (corrections == nullptr && !HasOwnToken(record)) record.token = {};
  if (!(refusal = CheckRecord(record, check)).ok()) return Verdict::kNew;
  if (corrections != nullptr) {
    const StatusOr<std::optional<Verdict>> found = corrections->Find(
        target.collection(), target.collection().next + accepted.examples.size(), record);
    if (absl::IsInvalidArgument(found.status())) {
      refusal = found.status();
      return Verdict::kNew;
    }
    RETURN_IF_ERROR(found.status());
    if (*found) return **found;
  }
  if (record.token.empty()) return Verdict::kNew;
  ASSIGN_OR_RETURN(const Verdict verdict, target.ReserveToken(record, accepted));
  // Two files may encode one exported record differently, as with their columns in another order.
  return verdict == Verdict::kConflict && EndsLikeIdentity(record.token) ? Verdict::kDuplicate
                                                                         : verdict;
}

// Sorts a batch's records into new ones, duplicates and refusals.
Status SelectNew(OpenCollection& target, bool skip_invalid, std::span<const RecordView> records,
                 ExampleCheck check, Corrections* corrections, NewRecords& accepted,
                 wire::Appended& result) {
  if (target.collection().next + records.size() >= kPositionLimit) {
    return FailedPrecondition("collection {} has used up its positions",
                              Quote(target.collection().name));
  }
  wire::AppendCounts& counts = *result.mutable_counts();
  accepted.examples.reserve(records.size());
  for (size_t i = 0; i < records.size(); ++i) {
    RecordView record = records[i];
    Status refusal;
    ASSIGN_OR_RETURN(const Verdict verdict,
                     Judge(target, corrections, check, accepted, record, refusal));
    if (verdict == Verdict::kRemoved) counts.set_removed(counts.removed() + 1);
    if (verdict == Verdict::kDuplicate || verdict == Verdict::kRemoved) {
      counts.set_duplicates(counts.duplicates() + 1);
      continue;
    }
    if (verdict == Verdict::kConflict) {
      refusal = AlreadyExists("has the token {}, which a different record already has",
                              Quote(record.token));
    }
    if (refusal.ok() && record.example) {
      accepted.examples.push_back(record);
    } else if (refusal.ok()) {
      accepted.markers.emplace_back(target.collection().next + accepted.examples.size(),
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

const Collection* CollectionOf(const OpenCollection* target) {
  return target != nullptr ? &target->collection() : nullptr;
}

}  // namespace

Status Appender::Append(const wire::Append& request, std::span<const RecordView> records,
                        Owner owner, ExampleCheck check, const CollectionLimits& limits,
                        Pipeline* pipeline, wire::Appended& result) {
  result.Clear();
  std::optional<Corrections> corrections;
  if (request.replace()) {
    if (records.size() > kMaxReplacements)
      return InvalidArgument("a batch may replace at most {} records", Commas(kMaxReplacements));
    RETURN_IF_ERROR(Seal(request.collection()));
    corrections.emplace(db_);
  }
  ASSIGN_OR_RETURN(OpenCollection * target, Find(request.collection()));
  const wire::Source& batch = request.source();
  std::optional<Source> source;
  if (request.has_source()) {
    ASSIGN_OR_RETURN(source, Source::Load(db_, {request.collection(), owner, batch.name()},
                                          CollectionOf(target), run_, now_.age));
    ASSIGN_OR_RETURN(const bool is_next, source->Admit(batch, pipeline));
    result.set_repeat(!is_next);
  }
  if (!result.repeat()) {
    const bool new_named_source = source && !source->is_stored() && !batch.anonymous();
    if (!records.empty() || new_named_source) RETURN_IF_ERROR(space_status_);
    if (source) {
      RETURN_IF_ERROR(source_quota_.Reserve(db_, CollectionOf(target), *source, batch.anonymous(),
                                            batch.position().size(), limits.source_quota(),
                                            now_.age));
    }
    RETURN_IF_ERROR(AddRecords(target, request, records, check, limits,
                               corrections ? &*corrections : nullptr, result));
    if (source) {
      source->Advance(batch, pipeline, result.counts(), now_.age);
      RETURN_IF_ERROR(target->SaveSource(source->row()));
    }
    if (corrections) {
      RETURN_IF_ERROR(Flush());
      // The new records are in, so the old ones must go, or else the whole transaction.
      RETURN_IF_ERROR(db_.FailOn(corrections->EraseOld(request.collection())));
    }
  }
  if (source) source->CopyCounts(*result.mutable_source_counts());
  return OkStatus();
}

Status Appender::AddRecords(OpenCollection*& target, const wire::Append& request,
                            std::span<const RecordView> records, ExampleCheck check,
                            const CollectionLimits& limits, Corrections* corrections,
                            wire::Appended& result) {
  const bool is_new = target == nullptr;
  if (is_new) {
    ASSIGN_OR_RETURN(target, Create(request.collection()));
  }
  const size_t source_bytes = request.source().name().size() + request.source().position().size();
  RETURN_IF_ERROR(target->Prepare(records, source_bytes, limits.compress));
  if (corrections != nullptr) RETURN_IF_ERROR(target->BypassTail());
  NewRecords accepted;
  if (Status refused =
          SelectNew(*target, request.skip_invalid(), records, check, corrections, accepted, result);
      !refused.ok()) {
    target->Release(accepted);
    if (!is_new) return refused;
    RETURN_IF_ERROR(db_.Run("DELETE FROM collections WHERE id = ?", target->collection().id));
    --db_.added().collections;
    open_.erase(request.collection());
    return refused;
  }
  if (limits.expires()) grown_.try_emplace(request.collection(), target->collection(), limits);
  RETURN_IF_ERROR(target->Add(accepted, now_));
  return corrections == nullptr ? OkStatus() : corrections->TakeOverTokens(*target);
}

Status Appender::Seal(std::string_view collection) {
  RETURN_IF_ERROR(Flush());
  ASSIGN_OR_RETURN(std::optional<Collection> found, FindCollection(db_, collection));
  if (!found) return OkStatus();
  RETURN_IF_ERROR(SealTail(db_, *found));
  return SaveCollection(db_, *found);
}

Status Appender::ClaimSource(const wire::ClaimSource& request, Owner owner,
                             const CollectionLimits& limits, wire::SourceClaimed& result) {
  ASSIGN_OR_RETURN(OpenCollection* const target, Find(request.collection()));
  ASSIGN_OR_RETURN(Source source, Source::Load(db_, {request.collection(), owner, request.name()},
                                               CollectionOf(target), run_, now_.age));
  if (!source.is_stored()) {
    RETURN_IF_ERROR(space_status_);
    RETURN_IF_ERROR(source_quota_.Reserve(db_, CollectionOf(target), source, false, 0,
                                          limits.source_quota(), now_.age));
  }
  source.Claim(now_.age, result);
  const SourceRow& row = source.row();
  if (target == nullptr) return SaveSourceRow(db_, request.collection(), row);
  RETURN_IF_ERROR(target->Prepare({}, row.name.size() + row.offset.size(), limits.compress));
  return target->SaveSource(row);
}

StatusOr<uint64_t> Appender::SchemaId(std::string_view collection) {
  const auto open = open_.find(collection);
  if (open != open_.end() && open->second.schema_id) return *open->second.schema_id;
  ASSIGN_OR_RETURN(const uint64_t id, LoadSchemaId(db_, collection));
  if (open != open_.end()) open->second.schema_id = id;
  return id;
}

StatusOr<OpenCollection*> Appender::Find(const std::string& name) {
  if (const auto open = open_.find(name); open != open_.end()) return &open->second;
  ASSIGN_OR_RETURN(std::optional<Collection> collection, FindCollection(db_, name));
  if (!collection) return nullptr;
  return &open_.try_emplace(name, db_, *std::move(collection), run_).first->second;
}

StatusOr<OpenCollection*> Appender::Create(const std::string& name) {
  RETURN_IF_ERROR(space_status_);
  ASSIGN_OR_RETURN(Collection collection, CreateCollection(db_, name));
  collection.appending_run = run_;
  return &open_.try_emplace(name, db_, std::move(collection), run_).first->second;
}

Status Appender::Flush() {
  for (auto& [name, target] : std::exchange(open_, {})) RETURN_IF_ERROR(target.Save());
  return OkStatus();
}

Status Appender::Finish() {
  RETURN_IF_ERROR(Flush());
  for (const auto& [name, grown] : grown_) {
    // A damaged chunk among the oldest records does not stop appends, and background retention
    // reports it. A damaged B-tree page does stop them here, because it fails the transaction.
    const Status status =
        ExpireToKeepUp(db_, grown.first, indexes_, grown.second, now_, expired_[name]);
    if (!absl::IsDataLoss(status)) RETURN_IF_ERROR(status);
  }
  return OkStatus();
}

}  // namespace exampled::storage
