// What ties a read to the view of an index that its order draws on.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/collection/collection.h"
#include "storage/index/index_use.h"
#include "storage/read/indexed_order.h"

namespace exampled::storage {

struct Indexes;

// What the planning of a read has found out about its index.
struct IndexFindings {
  // This is set if the index lacks the weights or some of the range, which has then been cut short.
  // The caller should update the index and plan again.
  std::optional<IndexUse> lagging;
  // The number of the range's records that had been removed already, and so are not in its order.
  uint64_t removed = 0;
  // Warnings for the user. The caller takes them out as it reports them.
  std::vector<std::string> notices;
};

// Returns how many records a read has missed, if it goes on from an earlier one into the range that
// has just been fixed. A read of windows counts those and not records, so it gets a notice instead.
uint64_t TakeMissed(const ReadSpec& spec, IndexFindings& findings);

// The indexed reads of one collection, within one transaction.
class IndexedReads {
 public:
  IndexedReads(Database& db, const Collection& collection, Indexes& indexes)
      : db_(db), collection_(collection), indexes_(indexes) {}

  // Ties a spec, whose range and `oldest` are set, to the records that are there now. `use` is
  // absent if only a token has named the feature.
  Status Fix(std::optional<IndexUse> use, ReadSpec& spec, IndexFindings& findings) const;

  // Returns false if the spec's weights have made way for others. An update brings them back.
  StatusOr<bool> HasWeights(const IndexedSpec& spec) const;

  // Returns the order of a spec that has been fixed, or OUT_OF_RANGE if the index no longer has it.
  StatusOr<std::unique_ptr<IndexedOrder>> Restore(const ReadSpec& spec) const;

  // Returns the order that the spec would have with only those of its records that are left.
  StatusOr<std::unique_ptr<IndexedOrder>> Remainder(ReadSpec spec) const;

 private:
  // Returns OUT_OF_RANGE if the index cannot show the spec's version.
  StatusOr<std::unique_ptr<IndexedOrder>> MakeOrder(const ReadSpec& spec) const;

  Database& db_;
  const Collection& collection_;
  Indexes& indexes_;
};

}  // namespace exampled::storage
