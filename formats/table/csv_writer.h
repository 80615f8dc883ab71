// Writing of examples as the rows of a CSV file.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/tensor/schema.h"

namespace exampled {

// Writes a column for each feature. A single number or text is the cell itself. Lists, feature
// lists, arrays and bytes that are not UTF-8 are JSON, and a missing feature is an empty cell.
//
// Text that a spreadsheet would take for a formula gets an apostrophe in front.
class CsvWriter {
 public:
  // `schema` says which features are arrays. For a terminal, control characters are escaped.
  CsvWriter(Schema schema, bool for_terminal)
      : schema_(std::move(schema)), for_terminal_(for_terminal) {}

  // Adds the columns of a valid example. Call it for all examples before anything is written.
  Status AddColumns(std::string_view example);

  // Appends nothing if there are no columns.
  void AppendHeader(std::string& to);
  // Fails if the example has a feature with no column. The caller puts the record's name in front.
  Status AppendRow(std::string_view example, std::string& to);

  // Returns how many cells have got an apostrophe.
  uint64_t defused() const { return defused_; }

 private:
  struct CsvColumn {
    std::string key;
    const SchemaFeature* declared = nullptr;
    // Whether any example has more or fewer values than one, so that all its cells are lists.
    bool has_lists = false;
    std::string cell;
  };

  void AppendText(std::string_view text, std::string& to);
  void FormatFeature(const FeatureView& feature, CsvColumn& column);

  const Schema schema_;
  const bool for_terminal_;
  std::vector<CsvColumn> columns_;
  // The index of each plain feature's column, and of each feature list's.
  std::map<std::string, size_t, std::less<>> indexes_[2];
  uint64_t defused_ = 0;
};

}  // namespace exampled
