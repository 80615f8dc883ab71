#include "storage/maintenance/integrity_check.h"

#include <algorithm>

#include <exampled/limits.h>

#include "base/text.h"
#include "storage/chunk/chunk_reader.h"
#include "storage/collection/arrivals.h"
#include "storage/collection/schemas.h"
#include "storage/index/feature_index.h"
#include "storage/read/cursor_table.h"
#include "storage/read/tokens.h"

namespace exampled::storage {
namespace {

constexpr size_t kMaxProblems = 100;
constexpr int64_t kBytesAtOnce = 4 << 20;
constexpr int64_t kRecordCost = 512;
constexpr std::string_view kDamaged = "the store is damaged: ";

std::string_view Cause(const Status& damage) {
  return Message(damage).substr(Message(damage).starts_with(kDamaged) ? kDamaged.size() : 0);
}

Status CheckToken(const Collection& collection, TokenIndex& index, const Record& record) {
  if (record.producer_token.empty()) return OkStatus();
  const StatusOr<std::optional<TokenValue>> value =
      FindProducerToken(collection, index, record.producer_token);
  RETURN_IF_ERROR(Annotate(value.status(), "the tokens of collection " + Quote(collection.name)));
  if (*value && !(*value)->marker && (*value)->resume_at == record.position + 1) return OkStatus();
  return DataLoss("the token of record {} of collection {} is wrong in the index",
                  Commas(record.position), Quote(collection.name));
}

}  // namespace

Status IntegrityCheck::Step(Database& db) {
  if (!std::exchange(started_, true)) return Note(Start(db));
  if (!tables_.empty()) {
    const std::string table = std::move(tables_.back());
    tables_.pop_back();
    return Note(Annotate(CheckTable(db, table), "table " + table));
  }
  const Transaction transaction(db, Database::Access::kRead);
  const StatusOr<Collection> current =
      SameCollection(db, pending_.back().name, pending_.back().family());
  Status status = absl::IsNotFound(current.status()) ? OkStatus() : current.status();
  if (current.ok() && !large_states_.empty()) {
    status = CheckStatePart(db, *current);
  } else if (current.ok()) {
    ASSIGN_OR_RETURN(const bool through, CheckRecords(db, *current));
    if (!through) return OkStatus();
    status = CheckMetadata(db, *current);
    ++collections_;
  }
  if (current.ok() && !large_states_.empty()) return Note(status);
  large_states_.clear();
  state_offset_ = 0;
  pending_.pop_back();
  progress_.reset();
  return Note(status);
}

Status IntegrityCheck::Start(Database& db) {
  ASSIGN_OR_RETURN(pending_, AllCollectionRows(db));
  std::reverse(pending_.begin(), pending_.end());
  for (const Collection& row : pending_)
    total_records_ += std::max<int64_t>(0, static_cast<int64_t>(row.records));
  // Chunks and large states are too large to check in one transaction, and later steps read every
  // byte of them that matters. Checking sqlite_schema makes SQLite check the free pages too.
  tables_ = {"sqlite_schema"};
  Rows row = db.Query(
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('chunks', "
      "'state_parts')");
  while (row.Next()) tables_.emplace_back(row.Bytes(0));
  return row.status();
}

Status IntegrityCheck::CheckTable(Database& db, const std::string& table) {
  std::optional<CheckedOverflow> checked;
  if (!HasOwnChecksums(table)) checked.emplace(db);
  Rows row = db.Query("SELECT * FROM pragma_integrity_check(?) LIMIT 1", Text{table});
  if (row.Next() && row.Bytes(0) != "ok") return DataLoss("{}", Quote(row.Bytes(0)));
  return row.status();
}

StatusOr<bool> IntegrityCheck::CheckRecords(Database& db, const Collection& collection) {
  Progress& progress =
      progress_ ? *progress_
                : progress_.emplace(Progress{.removed = collection.next - collection.records});
  Gaps gaps(db, collection);
  ChunkReader chunks(db, collection, true);
  TokenIndex tokens(db, collection);
  for (int64_t budget = kBytesAtOnce; progress.position < collection.next; budget -= kRecordCost) {
    if (budget <= 0) return false;
    const StatusOr<uint64_t> position = gaps.SkipRemoved(progress.position);
    if (position.ok() && *position != progress.position) {
      progress.position = *position;
      continue;
    }
    Record record;
    const Status read = position.ok() ? chunks.Read(progress.position, record) : position.status();
    if (absl::IsDataLoss(read)) {
      if (progress.damaged.size() == 0 || progress.damaged.end != progress.position) {
        EndDamage(collection);
        progress.damaged.begin = progress.position;
        progress.damage = Cause(read);
      }
      // The error may have failed the transaction, so the check continues in the next one.
      progress.position = progress.damaged.end = chunks.NextAfterDamage(progress.position);
      return false;
    }
    RETURN_IF_ERROR(read);
    ++progress.position;
    ++progress.records;
    ++records_;
    progress.bytes += record.example.size();
    budget -= std::ssize(record.example);
    if (const Status token = CheckToken(collection, tokens, record); !token.ok()) {
      RETURN_IF_ERROR(Note(token));
      return false;
    }
  }
  EndDamage(collection);
  return true;
}

void IntegrityCheck::EndDamage(const Collection& collection) {
  const Range damaged = std::exchange(progress_->damaged, {});
  if (damaged.size() == 0) return;
  progress_->any_damaged = true;
  const std::string first = Commas(damaged.begin);
  Report(fmt::format("collection {}, {}: {}", Quote(collection.name),
                     damaged.size() == 1
                         ? "record " + first
                         : fmt::format("records {} to {}", first, Commas(damaged.end - 1)),
                     progress_->damage));
}

Status IntegrityCheck::CheckMetadata(Database& db, const Collection& collection) {
  // The totals cannot be compared if records were damaged, or were removed during the check.
  const bool comparable =
      !progress_->any_damaged && progress_->removed == collection.next - collection.records;
  if (comparable &&
      (progress_->records != collection.records || progress_->bytes != collection.bytes)) {
    Report(fmt::format("the counters of collection {} say {} of {} bytes, but it has {} of {}",
                       Quote(collection.name), Plural(collection.records, "record"),
                       Commas(collection.bytes), Commas(progress_->records),
                       Commas(progress_->bytes)));
  }
  if (collection.records != 0)
    RETURN_IF_ERROR(Note(ArrivalOf(db, collection, collection.first).status()));
  RETURN_IF_ERROR(Note(LoadSchema(db, collection.name).status()));
  ASSIGN_OR_RETURN(const std::vector<FeatureIndex> indexes, ListIndexes(db, collection));
  for (const FeatureIndex& index : indexes) RETURN_IF_ERROR(Note(VerifyIndex(db, index)));
  const auto report = [&](int64_t /*id*/, const Status& damage) {
    Report(fmt::format("collection {}: {}", Quote(collection.name), Cause(damage)));
  };
  ASSIGN_OR_RETURN(large_states_, CursorTable(db, collection).Verify(report));
  return OkStatus();
}

Status IntegrityCheck::CheckStatePart(Database& db, const Collection& collection) {
  const LargeState state = large_states_.back();
  const Status status = CursorTable(db, collection).ReadStatePart(state, state_offset_).status();
  state_offset_ += kStatePartBytes;
  if (!status.ok() || state_offset_ >= state.bytes) {
    large_states_.pop_back();
    state_offset_ = 0;
  }
  if (absl::IsDataLoss(status))
    return DataLoss("collection {}: {}", Quote(collection.name), Cause(status));
  // A state that has been replaced since needs no check.
  return absl::IsUnavailable(status) ? OkStatus() : status;
}

Status IntegrityCheck::Note(const Status& status) {
  if (!absl::IsDataLoss(status)) return status;
  Report(std::string(Cause(status)));
  return OkStatus();
}

void IntegrityCheck::Report(std::string problem) {
  const bool is_new = std::find(problems_.begin(), problems_.end(), problem) == problems_.end();
  if (is_new && problems_.size() < kMaxProblems) problems_.push_back(std::move(problem));
}

}  // namespace exampled::storage
