#include "formats/table/columns.h"

#include "base/wire_format.h"
#include "formats/example/identity_feature.h"

namespace exampled {
namespace {

constexpr size_t kMaxColumnNameBytes = 1 << 20;

Status AtRow(const Row& row, const Status& error) {
  return InvalidArgument("{} {}", row.Location(), Message(error));
}

}  // namespace

StatusOr<Column*> Columns::Find(std::string_view name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  if (columns_.size() == kMaxColumns || (name_bytes_ += name.size()) > kMaxColumnNameBytes) {
    return ResourceExhausted("has too many columns; the limit is {}, and {} of names",
                             Commas(kMaxColumns), ByteSize(kMaxColumnNameBytes));
  }
  Column& column = columns_.emplace_back(std::string(name));
  by_name_[column.name()] = &column;
  if (name == (settings_.token_column.empty() ? kIdentityKey : settings_.token_column)) {
    token_column_ = &column;
    column.Fix(ColumnKind::kBytes, Column::Basis::kOption);
    return &column;
  }
  RETURN_IF_ERROR(FixKind(column));
  return &column;
}

Status Columns::FixKind(Column& column) const {
  const auto type = settings_.types.find(column.name());
  const bool has_type = type != settings_.types.end();
  if (const SchemaFeature* const declared = settings_.schema.Find(column.name())) {
    ColumnKind kind = ColumnKindOf(declared->kind);
    if (has_type && type->second == ColumnKind::kTime && kind == ColumnKind::kInt)
      kind = ColumnKind::kTime;
    column.Fix(kind, Column::Basis::kSchema, declared);
    if (!has_type || type->second == kind) return OkStatus();
    return FailedPrecondition(
        "has column {}, which --type makes {}, but the collection's schema makes {}",
        Quote(column.name()), ColumnKindName(type->second), column.KindText());
  }
  if (has_type) {
    column.Fix(type->second, Column::Basis::kOption);
  } else if (const auto stored = settings_.stored_kinds.find(column.name());
             stored != settings_.stored_kinds.end()) {
    column.Fix(ColumnKindOf(stored->second), Column::Basis::kStoredRecords);
  }
  return OkStatus();
}

Status Columns::Observe(const Row& row) {
  has_records_ |= row.is_record;
  if (!row.problem.ok()) return settings_.skip_invalid ? OkStatus() : row.problem;
  for (const Field& field : row.fields) {
    const Status fit = field.column->Observe(row, field);
    if (!fit.ok() && !settings_.skip_invalid) return AtRow(row, fit);
  }
  return OkStatus();
}

Status Columns::Settle(const Notify& notify) {
  for (Column& column : columns_) RETURN_IF_ERROR(column.Settle(settings_.skip_invalid, notify));
  return OkStatus();
}

Status Columns::CheckNames() const {
  constexpr size_t kNamesShown = 8;
  const auto lacks = [&](std::string_view option, std::string_view name) {
    std::string names;
    for (size_t i = 0; i < std::min(columns_.size(), kNamesShown); ++i)
      names += (i == 0 ? "" : ", ") + Quote(columns_[i].name());
    return InvalidArgument("{} names {}, but the columns are {}{}", option, Quote(name), names,
                           columns_.size() > kNamesShown ? " and more" : "");
  };
  if (columns_.empty()) return OkStatus();
  for (const auto& [name, kind] : settings_.types) {
    if (!by_name_.contains(name)) return lacks("--type", name);
  }
  if (!settings_.token_column.empty() && token_column_ == nullptr && !has_records_)
    return lacks("--token-field", settings_.token_column);
  return OkStatus();
}

StatusOr<RecordView> Columns::Encode(const Row& row) {
  RETURN_IF_ERROR(row.problem);
  if (row.is_record) return RecordView{.example = row.example, .token = row.token};
  std::string_view token = row.token;
  features_.clear();
  feature_lists_.clear();
  for (const Field& field : row.fields) {
    if (field.column == token_column_) {
      if (field.steps) return AtRow(row, InvalidArgument("has a list for its token"));
      token = row.cells[field.begin].text;
    } else if (const Status fit = field.column->Encode(row, field, features_, feature_lists_);
               !fit.ok()) {
      return AtRow(row, fit);
    }
  }
  example_.clear();
  AppendField(1, features_, example_);
  if (!feature_lists_.empty()) AppendField(2, feature_lists_, example_);
  return RecordView{.example = example_, .token = token};
}

}  // namespace exampled
