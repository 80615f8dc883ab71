// Live sampling, which draws among the records that are there now. See Sample in the protocol.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/message_declarations.h"
#include "storage/collection/collection.h"

namespace exampled::storage {

class PriorityTable;

// One draw: a record, and the probability of drawing it.
struct Draw {
  uint64_t position = 0;
  double probability = 0;
};

Status CheckSample(const wire::Sample& request);
Status CheckPriorities(const wire::SetPriorities& request);

// Makes the draws of a request that has been checked. Without a table, they are uniform.
StatusOr<std::vector<Draw>> MakeDraws(Database& db, const Collection& collection,
                                      const wire::Sample& request, PriorityTable* table);

// The tokens of single records, minted and parsed in bulk. It looks each identity up only once, and
// must not outlive its transaction.
class RecordTokens {
 public:
  RecordTokens(Database& db, const Collection& collection) : db_(db), collection_(collection) {}

  // Returns the minted token that a plain read gives the record. It is valid until the next call.
  StatusOr<std::string_view> Of(uint64_t position);
  // Returns the position that a token names, whether or not it still has a record. Returns nullopt
  // for a producer's token that is unknown.
  StatusOr<std::optional<uint64_t>> PositionOf(std::string_view token);

 private:
  // An identity, and some positions that are known to have been appended under it.
  struct Known {
    uint64_t identity = 0;
    Range positions;
  };

  Database& db_;
  const Collection& collection_;
  std::vector<Known> known_;
  // The horizons of the identities that have been accepted.
  std::map<uint64_t, uint64_t> horizons_;
  std::string minted_;
};

}  // namespace exampled::storage
