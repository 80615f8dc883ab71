#include "storage/index/feature_index.h"

#include <exampled/limits.h>

#include "base/text.h"
#include "exampled/proto/index.pb.h"
#include "storage/index/removal_log.h"
#include "storage/sqlite/checked_blob.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {

StatusOr<std::vector<FeatureIndex>> ListIndexes(Database& db, const Collection& collection) {
  std::vector<FeatureIndex> indexes;
  Rows row = db.Query("SELECT * FROM feature_indexes WHERE id BETWEEN ? AND ?",
                      Key(collection.id, 0), Key(collection.id, kPositionLimit));
  while (row.Next()) {
    indexes.push_back({row.Int(0), std::string(row.Bytes(1)), static_cast<uint64_t>(row.Int(2)),
                       static_cast<uint64_t>(row.Int(3)), row.Int(4) != 0});
  }
  RETURN_IF_ERROR(row.status());
  return indexes;
}

StatusOr<std::optional<FeatureIndex>> FindIndex(Database& db, const Collection& collection,
                                                std::string_view feature) {
  ASSIGN_OR_RETURN(const std::vector<FeatureIndex> indexes, ListIndexes(db, collection));
  for (const FeatureIndex& index : indexes) {
    if (index.feature == feature) return index;
  }
  return std::nullopt;
}

Status LoadIndexValues(Database& db, const FeatureIndex& index, stored::IndexValues& values) {
  const std::string what = "the index of feature " + Quote(index.feature);
  BlobReader blob(db, "index_values");
  RETURN_IF_ERROR(blob.Seek(index.id));
  ASSIGN_OR_RETURN(const std::string bytes, UnpackBlob(blob, what));
  if (values.ParseFromString(bytes)) return OkStatus();
  return DataLoss("the store is damaged: {} is garbled", what);
}

Status SaveIndexValues(Database& db, const FeatureIndex& index, const stored::IndexValues& values) {
  ASSIGN_OR_RETURN(const int64_t old_size,
                   db.Number(0, "SELECT length(data) FROM index_values WHERE id = ?", index.id));
  return SaveBlob(db, "index_values", index.id, old_size, values.SerializeAsString());
}

StatusOr<std::optional<std::map<uint32_t, uint64_t>>> FindWeights(Database& db,
                                                                  const FeatureIndex& index,
                                                                  uint32_t weighting) {
  using Weights = std::map<uint32_t, uint64_t>;
  if (weighting == 0) return Weights();
  stored::IndexValues values;
  RETURN_IF_ERROR(LoadIndexValues(db, index, values));
  for (const stored::IndexValues::Weighting& each : values.weightings()) {
    if (each.id() == weighting) return Weights(each.by_id().begin(), each.by_id().end());
  }
  return std::nullopt;
}

Status DropIndex(Database& db, const Collection& collection, const FeatureIndex& index) {
  RETURN_IF_ERROR(SegmentTable(db, index.id).DeleteAll());
  RETURN_IF_ERROR(db.Run("DELETE FROM index_values WHERE id = ?", index.id));
  RETURN_IF_ERROR(db.Run("DELETE FROM feature_indexes WHERE id = ?", index.id));
  ASSIGN_OR_RETURN(const std::vector<FeatureIndex> others, ListIndexes(db, collection));
  return others.empty() ? TrimRemovalLog(db, collection, kPositionLimit) : OkStatus();
}

Status VerifyIndex(Database& db, const FeatureIndex& index) {
  stored::IndexValues values;
  RETURN_IF_ERROR(LoadIndexValues(db, index, values));
  SegmentTable table(db, index.id);
  ASSIGN_OR_RETURN(const std::vector<uint64_t> segments, table.List({0, index.covered}));
  std::vector<IndexEntry> entries;
  for (const uint64_t segment : segments) RETURN_IF_ERROR(table.Load(segment, entries));
  return OkStatus();
}

Status TooManyValues(std::string_view feature) {
  return FailedPrecondition(
      "feature {} has more than {} different values; use one that names a class or a recording",
      Quote(feature), Commas(kMaxFeatureValues));
}

Status NoRecordHas(std::string_view feature) {
  return FailedPrecondition(
      "no record has the feature {}; `examplectl describe` lists the features", Quote(feature));
}

}  // namespace exampled::storage
