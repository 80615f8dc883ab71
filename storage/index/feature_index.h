// A feature index lists the positions of each value's records, in order.
//
// It is built when it is first used, and catches up with appends when it is used again, so appends
// cost no more than without it. An entry stays when its record is removed, for as long as the
// removal log remembers that, and so a token can always find the records that its read began with.
//
// Values are private. Entries have only an id for each, and a checked blob maps keyed hashes to
// ids. A hash is overwritten when its value's last record is purged.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/collection/collection.h"

namespace exampled::stored {
class IndexValues;
}  // namespace exampled::stored

namespace exampled::storage {

// The most features that are indexed in one collection. Each index adds to the work of a purge.
inline constexpr size_t kMaxIndexes = 16;

// The row of one index.
struct FeatureIndex {
  int64_t id = 0;
  std::string feature;
  // A random number, which tells it from an earlier index with the same id.
  uint64_t serial = 0;
  // It has an entry for every record before this position.
  uint64_t covered = 0;
  // Whether tokens or retention depend on it.
  bool kept = false;
};

// The low bits of a rank count a value's records since the last gap that the index met while it
// grew. The bits above them count those gaps, any of which may have had a record of that value.
inline constexpr int kRankBits = 44;

StatusOr<std::vector<FeatureIndex>> ListIndexes(Database& db, const Collection& collection);
StatusOr<std::optional<FeatureIndex>> FindIndex(Database& db, const Collection& collection,
                                                std::string_view feature);

Status LoadIndexValues(Database& db, const FeatureIndex& index, stored::IndexValues& values);
Status SaveIndexValues(Database& db, const FeatureIndex& index, const stored::IndexValues& values);

// Returns the weights that IndexUse::weighting names, by the ids of their values, or nullopt if the
// index does not have them.
StatusOr<std::optional<std::map<uint32_t, uint64_t>>> FindWeights(Database& db,
                                                                  const FeatureIndex& index,
                                                                  uint32_t weighting);

// Deletes the index, and the removal log too if it was the collection's last.
Status DropIndex(Database& db, const Collection& collection, const FeatureIndex& index);

// Reads all of the index, and returns DATA_LOSS if any of it is damaged.
Status VerifyIndex(Database& db, const FeatureIndex& index);

// These return the errors for a feature that cannot be used.
Status TooManyValues(std::string_view feature);
Status NoRecordHas(std::string_view feature);

}  // namespace exampled::storage
