#include "storage/reader.h"

#include <algorithm>

#include "base/text.h"
#include "exampled/proto/protocol.pb.h"
#include "storage/chunk/chunk_reader.h"
#include "storage/chunk/direct_chunk_reader.h"
#include "storage/collection/arrivals.h"
#include "storage/collection/identity.h"
#include "storage/collection/schemas.h"
#include "storage/maintenance/integrity_check.h"
#include "storage/read/cursor_table.h"
#include "storage/read/planner.h"
#include "storage/read/sparse_shuffles.h"
#include "storage/read/tokens.h"

namespace exampled::storage {
namespace {

constexpr auto kRead = Database::Access::kRead;

StatusOr<Scan> PlanAgain(Database& db, const Collection& collection, wire::Selection selection,
                         Owner owner, int64_t now) {
  if (!selection.cursor().empty()) return CursorTable(db, collection).Resume(selection, owner);
  // The token and the range's end already say what these meant when the read opened.
  selection.clear_since();
  selection.clear_until();
  return Planner(db, collection, now).Plan(selection, Planner::Purpose::kRead);
}

Status Describe(Database& db, const Collection& collection, wire::CollectionInfo& info) {
  info.set_name(collection.name);
  info.set_records(collection.records);
  info.set_bytes(collection.bytes);
  if (collection.records == 0) return OkStatus();
  ASSIGN_OR_RETURN(const Now oldest, ArrivalOf(db, collection, collection.first));
  info.set_oldest_unix_ms(oldest.wall);
  info.set_newest_unix_ms(collection.newest_arrival().wall);
  return OkStatus();
}

}  // namespace

Reader::Reader(std::unique_ptr<Database> db, Clock clock, bool direct_reads)
    : db_(std::move(db)),
      direct_(direct_reads ? std::make_unique<DirectChunkReader>(*db_) : nullptr),
      sparse_(std::make_unique<SparseShuffles>()),
      clock_(std::move(clock)) {}

Reader::~Reader() = default;

Status Reader::List(wire::CollectionList& list) {
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const std::vector<Collection> rows, AllCollectionRows(*db_));
  for (Collection collection : rows) {
    RETURN_IF_ERROR(AddTail(*db_, collection));
    RETURN_IF_ERROR(Describe(*db_, collection, *list.add_collections()));
  }
  return OkStatus();
}

Status Reader::List(std::string_view collection, wire::CollectionList& list) {
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const std::optional<Collection> found, FindCollection(*db_, collection));
  return found ? Describe(*db_, *found, *list.add_collections()) : OkStatus();
}

StatusOr<bool> Reader::Exists(std::string_view collection) {
  ASSIGN_OR_RETURN(const std::optional<Collection> found, FindCollectionRow(*db_, collection));
  return found.has_value();
}

StatusOr<std::string> Reader::Schema(std::string_view collection) {
  return LoadSchema(*db_, collection);
}

StatusOr<Scan> Reader::Plan(std::string_view collection, const wire::Selection& selection,
                            Owner owner) {
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, GetCollection(*db_, collection));
  ASSIGN_OR_RETURN(
      Scan scan, selection.cursor().empty()
                     ? Planner(*db_, found, clock_.wall()).Plan(selection, Planner::Purpose::kRead)
                     : CursorTable(*db_, found).Peek(selection, owner, clock_.wall()));
  RETURN_IF_ERROR(FinishPlan(*db_, found, scan));
  return scan;
}

StatusOr<Scan> Reader::Reconnect(const wire::Read& read, Owner owner) {
  if (read.selection().after().empty()) return InvalidArgument("a reconnect needs a token");
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, GetCollection(*db_, read.collection()));
  ASSIGN_OR_RETURN(Scan scan, PlanAgain(*db_, found, read.selection(), owner, clock_.wall()));
  if (scan.spec.in_arrival_order()) {
    scan.follow = read.selection().follow();
    scan.spec.range.end = std::max(scan.spec.range.begin,
                                   std::min(scan.spec.range.end, read.reconnect().range_end()));
  }
  RETURN_IF_ERROR(FinishPlan(*db_, found, scan));
  return scan;
}

Status Reader::Pin(const wire::Pin& request, wire::Pinned& pinned) {
  if (!request.selection().cursor().empty()) {
    return InvalidArgument("a cursor fixes its own range and needs no pin");
  }
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, GetCollection(*db_, request.collection()));
  ASSIGN_OR_RETURN(
      Scan scan,
      Planner(*db_, found, clock_.wall()).Plan(request.selection(), Planner::Purpose::kPin));
  RETURN_IF_ERROR(FinishPlan(*db_, found, scan));
  pinned.set_token(scan.Token());
  pinned.set_missed(scan.missed);
  return OkStatus();
}

Status Reader::Advance(Scan& scan, RecordVisitor visit) {
  const Transaction transaction(*db_, kRead);
  return AdvanceScan(*db_, scan, &visit, direct_.get(), sparse_.get()).status();
}

StatusOr<uint64_t> Reader::SkipRecords(Scan& scan) {
  const Transaction transaction(*db_, kRead);
  return AdvanceScan(*db_, scan, nullptr, nullptr, sparse_.get());
}

StatusOr<Reader::Arrival> Reader::ArrivalOfVisited(const Scan& scan, const Record& record) {
  ASSIGN_OR_RETURN(const Collection found, SameCollection(*db_, scan.collection, scan.family));
  ASSIGN_OR_RETURN(const Now time, ArrivalOf(*db_, found, record.position));
  ASSIGN_OR_RETURN(const Range positions, ArrivedTogether(*db_, found, record.position));
  return Arrival{positions, time.wall};
}

Status Reader::Get(std::string_view collection, std::string_view token,
                   absl::FunctionRef<void(const RecordView&)> visit) {
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, GetCollection(*db_, collection));
  ASSIGN_OR_RETURN(const ResolvedToken resolved, ResolveToken(*db_, found, token));
  if (!resolved.point.record) {
    return InvalidArgument("token {} names a place between records, not a record", Quote(token));
  }
  const uint64_t position = *resolved.point.record;
  ASSIGN_OR_RETURN(const uint64_t next_left, Gaps(*db_, found).SkipRemoved(position));
  if (next_left != position) {
    return NotFound("the record of token {} has expired or been erased", Quote(token));
  }
  ChunkReader chunks(*db_, found, false);
  Record record;
  RETURN_IF_ERROR(chunks.Read(position, record));
  std::string plain(record.producer_token);
  if (plain.empty()) {
    ASSIGN_OR_RETURN(const Identity identity, IdentityFor(*db_, found, position + 1));
    Mint({.identity = identity.value, .step = position + 1, .record = position}, plain);
  }
  visit({record.example, plain});
  return OkStatus();
}

StatusOr<std::string> Reader::ReadStatePart(const Scan& scan, uint64_t offset) {
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, SameCollection(*db_, scan.collection, scan.family));
  return CursorTable(*db_, found).ReadStatePart(*scan.large_state, offset);
}

Status Reader::ListCursors(std::string_view collection, std::optional<Owner> owner,
                           wire::CursorList& list) {
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, GetCollection(*db_, collection));
  return CursorTable(*db_, found).List(owner, list);
}

Status Reader::ListCollectionsWithCursors(std::vector<std::string>& names) {
  const Transaction transaction(*db_, kRead);
  Rows row = db_->Query(
      "SELECT DISTINCT c.name FROM cursors CROSS JOIN collections c ON c.id = collection "
      "WHERE c.name IS NOT NULL ORDER BY 1");
  while (row.Next()) names.emplace_back(row.Bytes(0));
  return row.status();
}

Status Reader::Check(IntegrityCheck& check) { return check.Step(*db_); }

}  // namespace exampled::storage
