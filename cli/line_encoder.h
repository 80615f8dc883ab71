// How `append` turns a line of JSON into a record.
#pragma once

#include <map>
#include <set>
#include <string>

#include "formats/json/record_json.h"
#include "formats/table/json_flattener.h"

namespace exampled::cli {

// Encodes each line by itself, under the collection's schema. It warns once for each feature whose
// kind changes, and once for each that float32 spoils.
class LineEncoder {
 public:
  LineEncoder(ColumnSettings collection, std::string token_field);

  StatusOr<ParsedRecord> Encode(const JsonValue& line);

 private:
  StatusOr<bool> EncodeDeclared(const std::string& key, const JsonValue& value,
                                std::string& features, std::string& feature_lists);
  void NoteKind(std::string_view key, FeatureKind kind);

  Columns columns_;
  Row row_;
  JsonFlattener flattener_{columns_, row_};
  RecordJsonOptions options_;
  // The kind that each feature had first, or kNone once its change has been reported.
  std::map<std::string, FeatureKind, std::less<>> kinds_;
  std::set<std::string, std::less<>> spoiled_;
};

}  // namespace exampled::cli
