#include "storage/index/index_view.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>

#include "base/bytes.h"
#include "storage/index/removal_log.h"

namespace exampled::storage {

// Those entries of a stored segment that a view has.
struct IndexView::Segment {
  // The entries of one value. `first` is an index into `offsets`, unless they are `consecutive`.
  // Then it is the offset of the first one.
  struct Group {
    uint32_t value = 0;
    uint32_t records = 0;
    uint16_t first = 0;
    bool consecutive = false;
  };
  struct Ranks {
    uint64_t first = 0;
    uint32_t value = 0;
    uint32_t records = 0;
  };

  Segment(Range covered, IndexMemory& memory) : positions(covered), share(memory) {}

  Status Fill(std::span<const IndexEntry> entries, bool with_runs) {
    for (size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
      while (end < entries.size() && entries[end].value == entries[begin].value) ++end;
      AddGroup(entries.subspan(begin, end - begin));
    }
    for (const IndexEntry& entry : entries) {
      digest += Mix64((SegmentOf(positions.begin) * kSegmentSize + entry.offset) ^
                      uint64_t{entry.value} << 40);
      if (!with_runs) continue;
      if (runs.empty() || runs.back().value != entry.value ||
          runs.back().first + runs.back().records != entry.rank) {
        runs.push_back({entry.rank, entry.value});
      }
      ++runs.back().records;
    }
    groups.shrink_to_fit();
    offsets.shrink_to_fit();
    runs.shrink_to_fit();
    return share.Resize(sizeof(Segment) + groups.size() * sizeof(Group) +
                        offsets.size() * sizeof(uint16_t) + runs.size() * sizeof(Ranks));
  }

  void AddGroup(std::span<const IndexEntry> entries) {
    const bool consecutive = entries.back().offset - entries.front().offset == entries.size() - 1;
    groups.push_back({entries.front().value, static_cast<uint32_t>(entries.size()),
                      static_cast<uint16_t>(consecutive ? entries.front().offset : offsets.size()),
                      consecutive});
    if (consecutive) return;
    for (const IndexEntry& entry : entries) offsets.push_back(static_cast<uint16_t>(entry.offset));
  }

  Range positions;
  IndexMemory::Share share;
  std::vector<Group> groups;
  std::vector<uint16_t> offsets;
  std::vector<Ranks> runs;
  uint64_t digest = 0;
};

StatusOr<std::shared_ptr<const IndexView>> IndexView::Make(Database& db,
                                                           const Collection& collection,
                                                           const FeatureIndex& index, Extent extent,
                                                           const IndexView* earlier,
                                                           IndexMemory& memory) {
  if (extent.version > collection.version() || extent.positions.end > index.covered) return nullptr;
  ASSIGN_OR_RETURN(const std::optional<Removals> since,
                   LoadRemovals(db, collection, {extent.version, collection.version()}));
  if (!since) return nullptr;
  std::optional<Removals> differences;
  if (earlier != nullptr) {
    const auto [older, newer] = std::minmax(extent.version, earlier->extent_.version);
    ASSIGN_OR_RETURN(differences, LoadRemovals(db, collection, {older, newer}));
  }
  const auto reuse = [&](Range positions) -> std::shared_ptr<const Segment> {
    if (!differences || differences->by_segment.contains(SegmentOf(positions.begin)))
      return nullptr;
    const auto found = std::ranges::lower_bound(earlier->segments_, positions.begin, {},
                                                [](const auto& s) { return s->positions.begin; });
    return found != earlier->segments_.end() && (*found)->positions == positions ? *found : nullptr;
  };

  const auto view = std::make_shared<IndexView>(extent, memory);
  SegmentTable table(db, index.id);
  ASSIGN_OR_RETURN(const std::vector<uint64_t> numbers, table.List(extent.positions));
  std::vector<IndexEntry> entries;
  for (const uint64_t number : numbers) {
    const Range whole = SegmentPositions(number);
    const Range positions{std::max(whole.begin, extent.positions.begin),
                          std::min(whole.end, extent.positions.end)};
    if (view->segments_.emplace_back(reuse(positions)) != nullptr) continue;
    ASSIGN_OR_RETURN(SegmentMask live, LiveMask(db, collection, positions));
    live |= since->MaskOf(number);
    RETURN_IF_ERROR(table.Load(number, entries));
    std::erase_if(entries, [&](const IndexEntry& entry) {
      return !live[entry.offset] || !positions.Contains(whole.begin + entry.offset);
    });
    const auto segment = std::make_shared<Segment>(positions, memory);
    RETURN_IF_ERROR(segment->Fill(entries, extent.with_runs));
    view->segments_.back() = segment;
  }
  RETURN_IF_ERROR(view->Assemble());
  return view;
}

Status IndexView::Assemble() {
  absl::flat_hash_map<uint32_t, size_t> by_id;
  size_t pieces = 0;
  size_t runs = 0;
  for (const auto& segment : segments_) {
    for (const Segment::Group& group : segment->groups) ++by_id[group.value];
    pieces += segment->groups.size();
    runs += segment->runs.size();
    digest_ += segment->digest;
    bytes_ += segment->share.bytes();
  }
  RETURN_IF_ERROR(
      share_.Resize(by_id.size() * sizeof(Value) + pieces * sizeof(Piece) + runs * sizeof(Run)));
  bytes_ += share_.bytes();

  // `by_id` has each value's number of pieces at first, and then its place in `values_`.
  values_.reserve(by_id.size());
  for (const auto& [id, count] : by_id) values_.push_back({.id = id});
  std::ranges::sort(values_, {}, &Value::id);
  for (size_t i = 0, next = 0; i < values_.size(); ++i) {
    values_[i].pieces = {next, next};
    next += std::exchange(by_id[values_[i].id], i);
  }
  pieces_.resize(pieces);
  runs_.reserve(runs);
  for (const auto& segment : segments_) {
    const uint64_t base = SegmentPositions(SegmentOf(segment->positions.begin)).begin;
    auto ranks = segment->runs.begin();
    for (const Segment::Group& group : segment->groups) {
      const auto place = static_cast<uint32_t>(by_id[group.value]);
      Value& value = values_[place];
      pieces_[value.pieces.end++] =
          group.consecutive ? Piece{value.records, base + group.first}
                            : Piece{value.records, base, &segment->offsets[group.first]};
      for (uint64_t record = value.records;
           ranks != segment->runs.end() && ranks->value == group.value;
           record += ranks++->records) {
        runs_.push_back({place, record, ranks->records, ranks->first});
      }
      value.records += group.records;
    }
  }
  JoinRuns();
  return OkStatus();
}

void IndexView::JoinRuns() {
  std::ranges::sort(runs_, {},
                    [](const Run& run) { return std::pair(run.value, run.first_record); });
  size_t joined = 0;
  for (const Run& run : runs_) {
    Run* const last = joined == 0 ? nullptr : &runs_[joined - 1];
    if (last != nullptr && last->value == run.value &&
        last->first_rank + last->records == run.first_rank) {
      last->records += run.records;
    } else {
      runs_[joined++] = run;
    }
  }
  runs_.resize(joined);
}

const IndexView::Piece* IndexView::PieceOf(const Value& value, uint64_t record) const {
  const Piece* piece = &pieces_[value.pieces.begin];
  // This binary search has no branch that depends on the random record.
  for (uint64_t count = value.pieces.size(); count > 1; count -= count / 2)
    piece += piece[count / 2].first_record <= record ? count / 2 : 0;
  return piece;
}

uint64_t IndexView::PositionOf(const Value& value, uint64_t record) const {
  return PieceOf(value, record)->PositionOf(record);
}

void IndexView::PositionsOf(const Value& value, uint64_t first_record,
                            std::span<uint64_t> positions) const {
  const Piece* piece = PieceOf(value, first_record);
  const Piece* const last = &pieces_[value.pieces.end - 1];
  for (uint64_t record = first_record; uint64_t & position : positions) {
    if (piece != last && piece[1].first_record == record) ++piece;
    position = piece->PositionOf(record++);
  }
}

uint64_t IndexView::RecordsBefore(const Value& value, uint64_t position) const {
  Range open{0, value.records};
  while (open.size() != 0) {
    const uint64_t middle = open.begin + open.size() / 2;
    open = PositionOf(value, middle) < position ? Range{middle + 1, open.end}
                                                : Range{open.begin, middle};
  }
  return open.begin;
}

}  // namespace exampled::storage
