#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <span>
#include <vector>

#include "storage/collection/collection.h"
#include "storage/collection/owner.h"
#include "storage/index/index_memory.h"
#include "storage/index/sum_tree.h"

namespace exampled::storage {

// One user's priorities for the records of one collection, with the sums that draw by them. It
// takes a little over 12 bytes for each record.
//
// Changes are made in memory, and saved later in blocks of 4,096 positions. A block's row has a u16
// offset and a float for each record. The block -1 has the highest priority so far. A record that
// no row has is given that priority.
class PriorityTable {
 public:
  PriorityTable(const Collection& collection, Owner owner, IndexMemory& memory)
      : collection_(collection.id), owner_(owner), share_(memory) {}

  // Takes in the records that have been appended and removed. Call it before the methods below, in
  // a transaction that is no older than that of the last call. Discard the table after an error,
  // unless that is RESOURCE_EXHAUSTED.
  Status CatchUp(Database& db, const Collection& collection);

  // Has the processor start fetching what Set will need for this position.
  void Prefetch(uint64_t position);
  // Returns false if the position has no record.
  bool Set(uint64_t position, float priority);

  // Prepares for draws, and returns the sum of all priorities, each raised to `exponent`. A change
  // of exponent goes through all records.
  double Total(double exponent);

  // A record, and its priority raised to the exponent.
  struct Drawn {
    uint64_t position = 0;
    double weight = 0;
  };
  // Returns the record at each of these points of the Total(), which must not be 0.
  std::vector<Drawn> Draw(std::span<const double> points) const;

  bool has_changes() const { return !unsaved_.empty(); }
  // Returns the blocks that have changed since the last call, which the caller must save.
  std::set<uint64_t> TakeChanges();
  // Returns how many bytes it wrote.
  StatusOr<size_t> SaveBlock(Database& db, uint64_t number);
  // Call this in each transaction that saves blocks.
  Status SaveHeader(Database& db);

 private:
  struct Item {
    float priority = 0;
    uint16_t offset = 0;
  };
  // The records of one block, in order, and their priorities raised to the exponent.
  struct Block {
    uint64_t number = 0;
    std::vector<Item> items;
    SumTree weights;
    // This is set only while the block is in `unsaved_`, and spares a search of that.
    bool changed = false;
  };

  Status AddNew(Database& db, const Collection& collection);
  // Returns whether the block's row has all of its records.
  StatusOr<bool> LoadPriorities(Database& db, Block& block);
  Status DropRemoved(Database& db, const Collection& collection, bool only_front);
  Status SaveRow(Database& db, int64_t block, std::string_view data) const;
  Block* Find(uint64_t number);
  float WeightOf(float priority) const;
  void Reweigh(Block& block) const;

  int64_t collection_;
  Owner owner_;
  IndexMemory::Share share_;
  std::deque<Block> blocks_;
  uint64_t records_ = 0;
  // The table has every record before this position.
  uint64_t covered_ = 0;
  float highest_ = 1;
  double exponent_ = 1;
  // The sum of the totals up to each block, as of the last Total().
  std::vector<double> cumulative_;
  std::set<uint64_t> unsaved_;
  // The blocks whose records have come or gone. They need no saving until a priority is set.
  std::set<uint64_t> unwritten_;
};

}  // namespace exampled::storage
