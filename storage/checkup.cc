#include "storage/checkup.h"

#include <algorithm>

#include "proto/text.h"
#include "storage/arrivals.h"
#include "storage/chunk_reader.h"
#include "storage/cursor_table.h"
#include "storage/schemas.h"
#include "storage/tokens.h"

namespace exampled::storage {
namespace {

constexpr size_t kMostProblems = 100;
constexpr int64_t kBytesAtOnce = 4 << 20;
constexpr int64_t kRecordCost = 512;
constexpr std::string_view kDamaged = "the store is damaged: ";

std::string_view Cause(const Status& damage) {
  return Message(damage).substr(Message(damage).starts_with(kDamaged) ? kDamaged.size() : 0);
}

Status CheckToken(Database& db, const Collection& collection, const Record& record) {
  if (record.producer_token.empty()) return OkStatus();
  const StatusOr<std::optional<Place>> place =
      FindProducerToken(db, collection, record.producer_token);
  RETURN_IF_ERROR(Annotate(place.status(), "the tokens of collection " + Quote(collection.name)));
  if (*place && (*place)->record == record.position) return OkStatus();
  return DataLoss("the token of record {} of collection {} is wrong in the index",
                  Commas(record.position), Quote(collection.name));
}

}  // namespace

Status Checkup::Step(Database& db) {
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
  if (current.ok()) {
    ASSIGN_OR_RETURN(const bool through, CheckRecords(db, *current));
    if (!through) return OkStatus();
    status = CheckTheRest(db, *current);
    ++collections_;
  }
  pending_.pop_back();
  walk_.reset();
  return Note(status);
}

Status Checkup::Start(Database& db) {
  ASSIGN_OR_RETURN(pending_, AllCollections(db));
  std::reverse(pending_.begin(), pending_.end());
  // Chunks are too many for one transaction, and the walk reads every byte of them that matters.
  // For its own table, SQLite checks the list of free pages.
  tables_ = {"sqlite_schema"};
  Rows row = db.Query("SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'chunks'");
  while (row.Next()) tables_.emplace_back(row.Bytes(0));
  return row.status();
}

Status Checkup::CheckTable(Database& db, const std::string& table) {
  std::optional<CheckedOverflow> checked;
  if (!ChecksItself(table)) checked.emplace(db);
  Rows row = db.Query("SELECT * FROM pragma_integrity_check(?) LIMIT 1", Text{table});
  if (row.Next() && row.Bytes(0) != "ok") return DataLoss("{}", Quote(row.Bytes(0)));
  return row.status();
}

StatusOr<bool> Checkup::CheckRecords(Database& db, const Collection& collection) {
  Walk& walk =
      walk_ ? *walk_ : walk_.emplace(Walk{.removed = collection.next - collection.records});
  Gaps gaps(db, collection);
  ChunkReader chunks(db, collection, true);
  for (int64_t budget = kBytesAtOnce; walk.position < collection.next; budget -= kRecordCost) {
    if (budget <= 0) return false;
    const StatusOr<uint64_t> position = gaps.SkipRemoved(walk.position);
    if (position.ok() && *position != walk.position) {
      walk.position = *position;
      continue;
    }
    Record record;
    const Status read = position.ok() ? chunks.Read(walk.position, record) : position.status();
    if (absl::IsDataLoss(read)) {
      if (walk.damaged.size() == 0 || walk.damaged.end != walk.position) {
        EndDamage(collection);
        walk.damaged.begin = walk.position;
        walk.damage = Cause(read);
      }
      // The transaction may be spoilt, so the next step goes on.
      walk.position = walk.damaged.end = chunks.NextAfterDamage(walk.position);
      return false;
    }
    RETURN_IF_ERROR(read);
    ++walk.position;
    ++walk.records;
    ++records_;
    walk.bytes += record.example.size();
    budget -= std::ssize(record.example);
    if (const Status token = CheckToken(db, collection, record); !token.ok()) {
      RETURN_IF_ERROR(Note(token));
      return false;
    }
  }
  EndDamage(collection);
  return true;
}

void Checkup::EndDamage(const Collection& collection) {
  const Range damaged = std::exchange(walk_->damaged, {});
  if (damaged.size() == 0) return;
  walk_->any_damaged = true;
  const std::string first = Commas(damaged.begin);
  Report(fmt::format("collection {}, {}: {}", Quote(collection.name),
                     damaged.size() == 1
                         ? "record " + first
                         : fmt::format("records {} to {}", first, Commas(damaged.end - 1)),
                     walk_->damage));
}

Status Checkup::CheckTheRest(Database& db, const Collection& collection) {
  // The sums mean nothing if records were removed behind the walk.
  const bool comparable =
      !walk_->any_damaged && walk_->removed == collection.next - collection.records;
  if (comparable && (walk_->records != collection.records || walk_->bytes != collection.bytes)) {
    Report(fmt::format("the counters of collection {} say {} of {} bytes, but it has {} of {}",
                       Quote(collection.name), Plural(collection.records, "record"),
                       Commas(collection.bytes), Commas(walk_->records), Commas(walk_->bytes)));
  }
  if (collection.records != 0)
    RETURN_IF_ERROR(Note(ArrivalOf(db, collection, collection.first).status()));
  RETURN_IF_ERROR(Note(LoadSchema(db, collection.name).status()));
  return CursorTable(db, collection).Verify([&](int64_t /*id*/, const Status& damage) {
    Report(fmt::format("collection {}: {}", Quote(collection.name), Cause(damage)));
  });
}

Status Checkup::Note(const Status& status) {
  if (!absl::IsDataLoss(status)) return status;
  Report(std::string(Cause(status)));
  return OkStatus();
}

void Checkup::Report(std::string problem) {
  const bool is_new = std::find(problems_.begin(), problems_.end(), problem) == problems_.end();
  if (is_new && problems_.size() < kMostProblems) problems_.push_back(std::move(problem));
}

}  // namespace exampled::storage
