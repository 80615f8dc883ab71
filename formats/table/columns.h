// The columns of the tables that one import stores, which give each name one kind.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <exampled/record_view.h>

#include "formats/table/column.h"

namespace exampled {

// No example has room for many more features.
inline constexpr size_t kMaxColumns = 4096;

// What is known of the columns before any file is read. The first three decide a column's kind, in
// this order.
struct ColumnSettings {
  Schema schema;
  std::map<std::string, ColumnKind, std::less<>> types;
  std::map<std::string, FeatureKind, std::less<>> stored_kinds;
  // The column that has each row's token, and is no feature. The default is "_token", if any.
  std::string token_column;
  // If this is set, rows that cannot be stored do not make Observe or Settle fail.
  bool skip_invalid = false;
};

// Use it in three steps: Observe every row, Settle, and Encode every row. They may be repeated for
// further files, whose cells then have to fit the kinds that are settled.
class Columns {
 public:
  explicit Columns(ColumnSettings settings) : settings_(std::move(settings)) {}
  Columns(const Columns&) = delete;

  // Returns the column with this name, and adds it if it is new. The caller puts a subject such as
  // "birds.csv" in front of an error.
  StatusOr<Column*> Find(std::string_view name);

  Status Observe(const Row& row);
  Status Settle(const Notify& notify);
  // Fails if the settings name a column that no table has.
  Status CheckNames() const;

  // Returns the row's record, which is valid until the next call and as long as the row is.
  StatusOr<RecordView> Encode(const Row& row);

  // Returns the columns in the order in which they were met.
  const std::deque<Column>& all() const { return columns_; }
  const ColumnSettings& settings() const { return settings_; }
  bool IsToken(const Column& column) const { return &column == token_column_; }

 private:
  Status FixKind(Column& column) const;

  const ColumnSettings settings_;
  std::deque<Column> columns_;
  std::map<std::string_view, Column*> by_name_;
  const Column* token_column_ = nullptr;
  size_t name_bytes_ = 0;
  bool has_records_ = false;
  std::string features_;
  std::string feature_lists_;
  std::string example_;
};

}  // namespace exampled
