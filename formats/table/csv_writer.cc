#include "formats/table/csv_writer.h"

#include <algorithm>

#include "base/text.h"
#include "formats/example/example.h"
#include "formats/json/feature_json.h"
#include "formats/table/columns.h"

namespace exampled {
namespace {

void AppendQuotedCell(std::string_view text, std::string& to) {
  to += '"';
  for (const char c : text) to.append(c == '"' ? 2 : 1, c);
  to += '"';
}

// Spreadsheets skip white space before the sign that starts a formula.
bool StartsLikeFormula(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  return text.starts_with('\t') || text.starts_with('\r') ||
         (first != std::string_view::npos &&
          std::string_view("=+-@").find(text[first]) != std::string_view::npos);
}

// Calls `visit(key, view, is_list)` for each feature and feature list.
template <typename Visit>
void ForEachColumn(std::string_view example, Visit visit) {
  ForEachFeature(example, [&](std::string_view key, const FeatureView& view) {
    visit(key, view, std::false_type());
  });
  if (!HasFeatureLists(example)) return;
  ForEachFeatureList(example, [&](std::string_view key, const FeatureListView& view) {
    visit(key, view, std::true_type());
  });
}

}  // namespace

Status CsvWriter::AddColumns(std::string_view example) {
  ForEachColumn(example, [&](std::string_view key, const auto& view, auto is_list) {
    auto found = indexes_[is_list].find(key);
    if (found == indexes_[is_list].end()) {
      found = indexes_[is_list].emplace(key, columns_.size()).first;
      columns_.push_back({.key = std::string(key), .declared = schema_.Find(key)});
    }
    if constexpr (!is_list)
      columns_[found->second].has_lists |= view.kind() != FeatureKind::kNone && view.size() != 1;
  });
  if (columns_.size() <= kMaxColumns) return OkStatus();
  return ResourceExhausted("the records have too many features for CSV; the limit is {}",
                           Commas(kMaxColumns));
}

void CsvWriter::AppendText(std::string_view text, std::string& to) {
  std::string cell = StartsLikeFormula(text) ? "'" : "";
  defused_ += cell.size();
  AppendQuotedCell(for_terminal_ ? cell.append(Printable(text)) : cell.append(text), to);
}

void CsvWriter::AppendHeader(std::string& to) {
  for (const CsvColumn& column : columns_) {
    AppendText(column.key, to);
    to += &column == &columns_.back() ? '\n' : ',';
  }
}

void CsvWriter::FormatFeature(const FeatureView& feature, CsvColumn& column) {
  const bool is_single = feature.size() == 1;
  std::string_view bytes;
  feature.ForEachBytes([&](std::string_view value) { bytes = value; });
  const ArrayType* const array =
      column.declared != nullptr && column.declared->array ? &*column.declared->array : nullptr;
  std::string json;
  JsonWriter writer(json);
  if (array != nullptr && is_single && feature.kind() == FeatureKind::kBytes &&
      array->Fits(bytes)) {
    WriteElements(array->dtype, bytes, array->shape.empty() ? writer : writer.BeginArray());
    if (!array->shape.empty()) writer.EndArray();
  } else if (column.has_lists || !is_single) {
    if (column.has_lists || feature.kind() != FeatureKind::kNone) WriteFeatureJson(feature, writer);
  } else if (feature.kind() == FeatureKind::kBytes && IsUtf8(bytes)) {
    return AppendText(bytes, column.cell);
  } else {
    feature.ForEachBytes([&](std::string_view value) { writer.Base64(value); });
    feature.ForEachFloat([&](float value) { writer.Float(value); });
    feature.ForEachInt64([&](int64_t value) { writer.Int(value); });
  }
  // JSON has quoted a float that is not finite already.
  if (json.starts_with('[') || json.starts_with('{')) {
    AppendQuotedCell(json, column.cell);
  } else {
    column.cell = json;
  }
}

Status CsvWriter::AppendRow(std::string_view example, std::string& to) {
  Status status;
  for (CsvColumn& column : columns_) column.cell.clear();
  ForEachColumn(example, [&](std::string_view key, const auto& view, auto is_list) {
    const auto found = indexes_[is_list].find(key);
    if (found == indexes_[is_list].end()) {
      status = FailedPrecondition("has feature {}, which no record had when the header was written",
                                  Quote(key));
      return;
    }
    CsvColumn& column = columns_[found->second];
    column.cell.clear();
    if constexpr (is_list) {
      std::string json;
      JsonWriter writer(json);
      writer.BeginArray();
      view.ForEachStep([&](const FeatureView& step) { WriteFeatureJson(step, writer); });
      writer.EndArray();
      AppendQuotedCell(json, column.cell);
    } else {
      FormatFeature(view, column);
    }
  });
  RETURN_IF_ERROR(status);
  for (const CsvColumn& column : columns_) {
    // A line with nothing on it would be no row.
    to += columns_.size() == 1 && column.cell.empty() ? R"("")" : column.cell;
    to += &column == &columns_.back() ? '\n' : ',';
  }
  return OkStatus();
}

}  // namespace exampled
