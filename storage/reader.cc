#include "storage/reader.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "exampled/proto/protocol.pb.h"
#include "storage/collection/arrivals.h"
#include "storage/collection/schemas.h"
#include "storage/index/indexes.h"
#include "storage/index/segment.h"
#include "storage/maintenance/integrity_check.h"
#include "storage/read/cursor_table.h"
#include "storage/read/planner.h"
#include "storage/read/record_fetcher.h"
#include "storage/read/sampling.h"
#include "storage/read/sparse_shuffles.h"
#include "storage/read/tokens.h"

namespace exampled::storage {
namespace {

constexpr auto kRead = Database::Access::kRead;

StatusOr<Scan> PlanAgain(Database& db, const Collection& collection, Indexes& indexes,
                         wire::Selection selection, Owner owner, int64_t now) {
  if (!selection.cursor().empty()) return CursorTable(db, collection).Resume(selection, owner);
  // The token and the range's end already say what these meant when the read opened.
  selection.clear_since();
  selection.clear_until();
  return Planner(db, collection, indexes, now).Plan(selection, Planner::Purpose::kRead);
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

Reader::Reader(std::unique_ptr<Database> db, Indexes& indexes, Clock clock, bool direct_reads,
               FileMap* map)
    : db_(std::move(db)),
      indexes_(indexes),
      direct_(direct_reads ? std::make_unique<DirectChunkReader>(*db_, map) : nullptr),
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
      Scan scan,
      selection.cursor().empty()
          ? Planner(*db_, found, indexes_, clock_.wall()).Plan(selection, Planner::Purpose::kRead)
          : CursorTable(*db_, found).Peek(indexes_, selection, owner, clock_.wall()));
  RETURN_IF_ERROR(FinishPlan(*db_, found, indexes_, scan));
  return scan;
}

StatusOr<Scan> Reader::Reconnect(const wire::Read& read, Owner owner) {
  if (read.selection().after().empty()) return InvalidArgument("a reconnect needs a token");
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, GetCollection(*db_, read.collection()));
  ASSIGN_OR_RETURN(Scan scan,
                   PlanAgain(*db_, found, indexes_, read.selection(), owner, clock_.wall()));
  if (scan.spec.in_arrival_order()) {
    scan.follow = read.selection().follow();
    scan.spec.range.end = std::max(scan.spec.range.begin,
                                   std::min(scan.spec.range.end, read.reconnect().range_end()));
  }
  RETURN_IF_ERROR(FinishPlan(*db_, found, indexes_, scan));
  return scan;
}

StatusOr<Scan> Reader::Pin(std::string_view collection, const wire::Selection& selection) {
  if (!selection.cursor().empty()) {
    return InvalidArgument("a cursor fixes its own range and needs no pin");
  }
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, GetCollection(*db_, collection));
  ASSIGN_OR_RETURN(
      Scan scan,
      Planner(*db_, found, indexes_, clock_.wall()).Plan(selection, Planner::Purpose::kPin));
  RETURN_IF_ERROR(FinishPlan(*db_, found, indexes_, scan));
  return scan;
}

Status Reader::Advance(Scan& scan, RecordVisitor visit) {
  const Transaction transaction(*db_, kRead);
  return AdvanceScan(*db_, indexes_, scan, &visit, direct_.get(), sparse_.get()).status();
}

StatusOr<uint64_t> Reader::SkipRecords(Scan& scan) {
  const Transaction transaction(*db_, kRead);
  return AdvanceScan(*db_, indexes_, scan, nullptr, nullptr, sparse_.get());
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
  ASSIGN_OR_RETURN(const std::optional<uint64_t> position, FindRecord(*db_, found, token));
  if (!position) return NotFound("the record of token {} has expired or been erased", Quote(token));
  ChunkReader chunks(*db_, found, false);
  Record record;
  RETURN_IF_ERROR(chunks.Read(*position, record));
  RecordTokens minted(*db_, found);
  ASSIGN_OR_RETURN(const std::string_view name,
                   record.producer_token.empty() ? minted.Of(*position) : record.producer_token);
  visit({record.example, name});
  return OkStatus();
}

StatusOr<std::vector<uint64_t>> Reader::FindRecords(const Scan& scan,
                                                    std::span<const std::string_view> tokens) {
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, SameCollection(*db_, scan.collection, scan.family));
  std::set<uint64_t> positions;
  for (const std::string_view token : tokens) {
    ASSIGN_OR_RETURN(const std::optional<uint64_t> position, FindRecord(*db_, found, token));
    if (position) positions.insert(*position);
  }
  return std::vector(positions.begin(), positions.end());
}

StatusOr<bool> Reader::HasIndex(std::string_view collection, std::string_view feature) {
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, GetCollection(*db_, collection));
  ASSIGN_OR_RETURN(const std::optional<FeatureIndex> index, FindIndex(*db_, found, feature));
  return index.has_value();
}

Status Reader::CountValues(const Scan& scan, std::string_view feature,
                           absl::FunctionRef<void(const Record&, uint64_t)> visit) {
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, SameCollection(*db_, scan.collection, scan.family));
  ASSIGN_OR_RETURN(const std::optional<FeatureIndex> index, FindIndex(*db_, found, feature));
  ASSIGN_OR_RETURN(
      const std::shared_ptr<const IndexView> view,
      index ? indexes_.View(*db_, found, *index, {scan.spec.range, found.version()}) : nullptr);
  if (view == nullptr)
    return FailedPrecondition("the index of feature {} has just been dropped", Quote(feature));
  if (std::ranges::count(view->values(), IndexEntry::kOverflow, &IndexView::Value::id) != 0)
    return TooManyValues(feature);
  RecordFetcher fetcher(*db_, found, direct_.get(), false);
  for (const IndexView::Value& value : view->values()) {
    Record record;
    RETURN_IF_ERROR(fetcher.Read(view->PositionOf(value, 0), record));
    visit(record, value.records);
  }
  return OkStatus();
}

StatusOr<uint64_t> Reader::Sample(const wire::Sample& request, Owner owner, DrawVisitor visit) {
  RETURN_IF_ERROR(CheckSample(request));
  std::unique_lock<std::mutex> lock;
  if (request.priority_exponent() != 0) lock = indexes_.priorities.Lock();
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, GetCollection(*db_, request.collection()));
  ASSIGN_OR_RETURN(PriorityTable* const table,
                   lock ? indexes_.priorities.Get(*db_, found, owner) : nullptr);
  ASSIGN_OR_RETURN(const std::vector<Draw> draws, MakeDraws(*db_, found, request, table));
  lock = {};
  RecordFetcher fetcher(*db_, found, direct_.get(), false);
  RecordTokens tokens(*db_, found);
  std::vector<uint64_t> positions(draws.size());
  std::ranges::transform(draws, positions.begin(), &Draw::position);
  for (size_t i = 0; i < draws.size(); ++i) {
    constexpr size_t kGroup = DirectChunkReader::kPrefetched;
    if (i % kGroup == 0) fetcher.Prefetch({&positions[i], std::min(kGroup, draws.size() - i)});
    const Draw& draw = draws[i];
    Record record;
    RETURN_IF_ERROR(fetcher.Read(draw.position, record));
    ASSIGN_OR_RETURN(const std::string_view token, tokens.Of(draw.position));
    if (!visit({record.example, token, record.producer_token}, draw.probability)) break;
  }
  return found.records;
}

StatusOr<uint64_t> Reader::SetPriorities(const wire::SetPriorities& request, Owner owner) {
  RETURN_IF_ERROR(CheckPriorities(request));
  const auto lock = indexes_.priorities.Lock();
  const Transaction transaction(*db_, kRead);
  ASSIGN_OR_RETURN(const Collection found, GetCollection(*db_, request.collection()));
  RecordTokens tokens(*db_, found);
  std::vector<std::optional<uint64_t>> positions;
  for (const std::string& token : request.tokens()) {
    ASSIGN_OR_RETURN(positions.emplace_back(), tokens.PositionOf(token));
  }
  ASSIGN_OR_RETURN(PriorityTable* const table, indexes_.priorities.Get(*db_, found, owner));
  for (const std::optional<uint64_t> position : positions) table->Prefetch(position.value_or(0));
  uint64_t skipped = 0;
  for (int i = 0; i < request.priorities_size(); ++i) {
    if (!positions[i] || !table->Set(*positions[i], request.priorities(i))) ++skipped;
  }
  return skipped;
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
