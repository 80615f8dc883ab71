#include "storage/index/priority_table.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/bytes.h"

namespace exampled::storage {
namespace {

constexpr uint64_t kBlockPositions = 4096;
static_assert(kBlockPositions <= SumTree::kMaxWeights);
constexpr size_t kStoredItemBytes = sizeof(uint16_t) + sizeof(float);
constexpr int64_t kHighestBlock = -1;

}  // namespace

float PriorityTable::WeightOf(float priority) const {
  if (priority == 0) return 0;
  return std::max(std::pow(priority, static_cast<float>(exponent_)),
                  std::numeric_limits<float>::min());
}

void PriorityTable::Reweigh(Block& block) const {
  std::vector<float> weights(block.items.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    // A power is slow, and new records come in long runs of one priority.
    const bool same = i != 0 && block.items[i].priority == block.items[i - 1].priority;
    weights[i] = same ? weights[i - 1] : WeightOf(block.items[i].priority);
  }
  block.weights = SumTree(std::move(weights));
}

Status PriorityTable::CatchUp(Database& db, const Collection& collection) {
  constexpr size_t kBlockBytes = sizeof(Block) + 64;
  const uint64_t blocks =
      std::min(collection.records, (collection.next - collection.first) / kBlockPositions + 2);
  RETURN_IF_ERROR(share_.Resize(std::min<uint64_t>(
      collection.records * (sizeof(Item) + sizeof(float) + 1) + blocks * kBlockBytes,
      SIZE_MAX / 2)));
  if (covered_ < collection.next) RETURN_IF_ERROR(AddNew(db, collection));
  // Retention usually takes from the front, which spares a look at every gap.
  for (const bool only_front : {true, false}) {
    if (records_ != collection.records) RETURN_IF_ERROR(DropRemoved(db, collection, only_front));
  }
  return OkStatus();
}

Status PriorityTable::AddNew(Database& db, const Collection& collection) {
  const bool is_first = covered_ == 0;
  if (is_first) {
    Rows row =
        db.Query("SELECT data FROM priorities WHERE collection = ? AND owner = ? AND block = ?",
                 collection_, owner_, kHighestBlock);
    if (row.Next() && row.Bytes(0).size() == sizeof highest_)
      highest_ = Load<float>(row.Bytes(0).data());
    RETURN_IF_ERROR(row.status());
  }
  const size_t first_changed = std::max<size_t>(blocks_.size(), 1) - 1;
  const Status status = Gaps(db, collection).VisitLive({covered_, collection.next}, [&](Range run) {
    for (uint64_t position = run.begin; position < run.end; ++position) {
      if (blocks_.empty() || blocks_.back().number != position / kBlockPositions) {
        if (!blocks_.empty()) blocks_.back().items.shrink_to_fit();
        blocks_.push_back({.number = position / kBlockPositions});
      }
      blocks_.back().items.push_back({highest_, static_cast<uint16_t>(position % kBlockPositions)});
    }
    records_ += run.size();
    return true;
  });
  RETURN_IF_ERROR(status);
  for (size_t i = first_changed; i < blocks_.size(); ++i) {
    ASSIGN_OR_RETURN(const bool all_saved, is_first ? LoadPriorities(db, blocks_[i]) : false);
    if (!all_saved) unwritten_.insert(blocks_[i].number);
    Reweigh(blocks_[i]);
  }
  covered_ = collection.next;
  return OkStatus();
}

StatusOr<bool> PriorityTable::LoadPriorities(Database& db, Block& block) {
  const CheckedOverflow checked(db);
  Rows row =
      db.Query("SELECT data FROM priorities WHERE collection = ? AND owner = ? AND block = ?",
               collection_, owner_, block.number);
  std::string_view stored = row.Next() ? row.Bytes(0) : "";
  RETURN_IF_ERROR(row.status());
  bool all_saved = true;
  for (Item& item : block.items) {
    while (stored.size() >= kStoredItemBytes && Load<uint16_t>(stored.data()) < item.offset)
      stored.remove_prefix(kStoredItemBytes);
    if (stored.size() < kStoredItemBytes || Load<uint16_t>(stored.data()) != item.offset) {
      all_saved = false;
      continue;
    }
    item.priority = Load<float>(stored.data() + sizeof(uint16_t));
  }
  return all_saved;
}

Status PriorityTable::DropRemoved(Database& db, const Collection& collection, bool only_front) {
  std::vector<Range> runs;
  for (Block& block : blocks_) {
    const uint64_t base = block.number * kBlockPositions;
    if (records_ == collection.records || (only_front && base >= collection.first)) break;
    runs.clear();
    uint64_t live = 0;
    const Range positions{base, std::min(base + kBlockPositions, collection.next)};
    RETURN_IF_ERROR(Gaps(db, collection).VisitLive(positions, [&](Range run) {
      live += runs.emplace_back(run).size();
      return true;
    }));
    if (live == block.items.size()) continue;
    records_ -= std::erase_if(block.items, [&](const Item& item) {
      const auto run = std::ranges::upper_bound(runs, base + item.offset, {}, &Range::end);
      return run == runs.end() || !run->Contains(base + item.offset);
    });
    if (block.items.size() < block.items.capacity() / 8 * 7) block.items.shrink_to_fit();
    if (block.items.empty()) unwritten_.insert(block.number);
    Reweigh(block);
  }
  const auto is_empty = [](const Block& block) { return block.items.empty(); };
  while (!blocks_.empty() && is_empty(blocks_.front())) blocks_.pop_front();
  if (!only_front) std::erase_if(blocks_, is_empty);
  return OkStatus();
}

PriorityTable::Block* PriorityTable::Find(uint64_t number) {
  if (blocks_.empty()) return nullptr;
  // Unless whole blocks have been erased, the number leads straight to its block.
  const uint64_t guess = number - blocks_.front().number;
  if (guess < blocks_.size() && blocks_[guess].number == number) return &blocks_[guess];
  const auto found = std::ranges::lower_bound(blocks_, number, {}, &Block::number);
  return found != blocks_.end() && found->number == number ? &*found : nullptr;
}

void PriorityTable::Prefetch(uint64_t position) {
  const Block* const block = Find(position / kBlockPositions);
  // The index is a guess, which is right unless records of the block have gone.
  const size_t index = position % kBlockPositions;
  if (block == nullptr || index >= block->items.size()) return;
  __builtin_prefetch(&block->items[index]);
  block->weights.Prefetch(index);
}

bool PriorityTable::Set(uint64_t position, float priority) {
  Block* const block = Find(position / kBlockPositions);
  if (block == nullptr) return false;
  std::vector<Item>& items = block->items;
  const auto offset = static_cast<uint16_t>(position % kBlockPositions);
  const auto item = offset < items.size() && items[offset].offset == offset
                        ? items.begin() + offset
                        : std::ranges::lower_bound(items, offset, {}, &Item::offset);
  if (item == items.end() || item->offset != offset) return false;
  item->priority = priority;
  block->weights.Set(item - items.begin(), WeightOf(priority));
  highest_ = std::max(highest_, priority);
  if (!std::exchange(block->changed, true)) unsaved_.insert(block->number);
  // From now on, a record without a row could be taken for a newer one than it is.
  if (!unwritten_.empty()) unsaved_.merge(std::exchange(unwritten_, {}));
  return true;
}

double PriorityTable::Total(double exponent) {
  const bool reweigh = std::exchange(exponent_, exponent) != exponent;
  cumulative_.clear();
  double total = 0;
  for (Block& block : blocks_) {
    if (reweigh) Reweigh(block);
    cumulative_.push_back(total += block.weights.total());
  }
  return total;
}

std::vector<PriorityTable::Drawn> PriorityTable::Draw(std::span<const double> points) const {
  std::vector<std::pair<const Block*, SumTree::Search>> searches;
  searches.reserve(points.size());
  const double last_point = std::nextafter(cumulative_.back(), 0.0);
  for (double point : points) {
    point = std::min(point, last_point);
    const size_t at = std::ranges::upper_bound(cumulative_, point) - cumulative_.begin();
    searches.push_back({&blocks_[at], {.point = at == 0 ? point : point - cumulative_[at - 1]}});
  }
  for (int level = 0; level < SumTree::kLevels; ++level) {
    for (auto& [block, search] : searches) block->weights.Descend(level, search);
  }
  std::vector<Drawn> drawn;
  drawn.reserve(points.size());
  for (const auto& [block, search] : searches) {
    drawn.push_back({block->number * kBlockPositions + block->items[search.node].offset,
                     block->weights.weight(search.node)});
  }
  return drawn;
}

std::set<uint64_t> PriorityTable::TakeChanges() {
  for (Block& block : blocks_) block.changed = false;
  return std::exchange(unsaved_, {});
}

Status PriorityTable::SaveRow(Database& db, int64_t block, std::string_view data) const {
  // Unlike a replacement, an update of the same size writes only the pages that differ.
  return db.Run(
      "INSERT INTO priorities VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET data = ?4",
      collection_, owner_, block, data);
}

StatusOr<size_t> PriorityTable::SaveBlock(Database& db, uint64_t number) {
  const Block* const block = Find(number);
  if (block == nullptr) {
    RETURN_IF_ERROR(
        db.Run("DELETE FROM priorities WHERE collection = ? AND owner = ? AND block = ?",
               collection_, owner_, number));
    return 0;
  }
  std::string row(block->items.size() * kStoredItemBytes, 0);
  for (char* to = row.data(); const Item& item : block->items) {
    Put(item.offset, to);
    Put(item.priority, to + sizeof item.offset);
    to += kStoredItemBytes;
  }
  RETURN_IF_ERROR(SaveRow(db, static_cast<int64_t>(number), row));
  return row.size();
}

Status PriorityTable::SaveHeader(Database& db) {
  // Rows are left behind by records that were removed while the table was not in memory.
  RETURN_IF_ERROR(db.Run(
      "DELETE FROM priorities WHERE collection = ? AND owner = ? AND block >= 0 AND block < ?",
      collection_, owner_, blocks_.empty() ? 0 : blocks_.front().number));
  std::string row;
  AppendFixed(highest_, row);
  return SaveRow(db, kHighestBlock, row);
}

}  // namespace exampled::storage
