// How a column's cells become a feature. column.cc has the rest of the class.
#include <cmath>
#include <limits>

#include "base/bytes.h"
#include "formats/example/feature_encoding.h"
#include "formats/table/column.h"

namespace exampled {
namespace {

constexpr ArrayNumber kGap = {.value = std::numeric_limits<double>::quiet_NaN()};

float ToFloat32(double value) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (std::abs(value) >= 0x1.ffffffp127) return value < 0 ? -kInfinity : kInfinity;
  return static_cast<float>(value);
}

}  // namespace

FeatureKind Column::feature_kind() const {
  constexpr std::array kKinds = {FeatureKind::kNone, FeatureKind::kBytes, FeatureKind::kFloat,
                                 FeatureKind::kInt64, FeatureKind::kInt64};
  return kKinds[static_cast<size_t>(kind_)];
}

// A missing value appends nothing, unless it has to keep its place in a list.
bool Column::AppendValue(const Cell& cell, bool in_list) {
  using Type = CellValue::Type;
  if (kind_ == ColumnKind::kBytes && array_ == nullptr) {
    if (cell.form != Cell::Form::kNull || in_list) AppendField(1, cell.text, run_);
    return true;
  }
  const CellValue value = ReadCell(cell.text, cell.style);
  if (value.type == Type::kMissing && (!in_list || kind_ == ColumnKind::kNone)) return true;
  if (value.type == Type::kText && kind_ != ColumnKind::kTime) return false;
  const ArrayNumber& number = value.type == Type::kMissing ? kGap : value.number;
  if (array_ != nullptr) return AppendElement(array_->dtype, number, run_);
  if (kind_ == ColumnKind::kFloat) {
    AppendFixed(ToFloat32(number.value), run_);
    return true;
  }
  if (value.type == Type::kNan && !in_list) return true;
  const std::optional<int64_t> whole =
      kind_ == ColumnKind::kTime ? ReadTime(cell.text, value) : value.AsInt64();
  if (whole) AppendVarint(*whole, run_);
  return whole && kind_ != ColumnKind::kNone;
}

Status Column::MakeRun(std::span<const Cell> cells, bool in_list) {
  run_.clear();
  if (array_ != nullptr && !in_list && cells[0].form == Cell::Form::kBinary &&
      array_->Fits(cells[0].text)) {
    run_ = cells[0].text;
  } else {
    for (const Cell& cell : cells) {
      if (!AppendValue(cell, in_list)) [[unlikely]]
        return Misfit(cell);
    }
  }
  if (array_ == nullptr || (run_.empty() && !in_list)) return OkStatus();
  if (run_.size() != array_->bytes()) {
    return InvalidArgument(
        "has {} in column {}, which the collection's schema makes an array of {}",
        Plural(cells.size(), "value"), Quote(name_), array_->Text());
  }
  AppendField(1, std::exchange(run_, {}), run_);
  return OkStatus();
}

// An array may come as one flat list, but not as lists of another shape.
Status Column::CheckShape(const Field& field) const {
  if (field.shape.empty() || field.shape == array_->shape) return OkStatus();
  return InvalidArgument(
      "has lists of the shape {} in column {}, which the collection's schema makes an array of {}",
      ShapeText(field.shape), Quote(name_), array_->Text());
}

Status Column::Encode(const Row& row, const Field& field, std::string& features,
                      std::string& feature_lists) {
  const std::span<const Cell> cells = row.CellsOf(field);
  if (is_feature_list_) return EncodeSteps(cells, field, feature_lists);
  if (!field.ragged_steps.empty()) {
    return InvalidArgument(
        "has lists of different lengths in column {}, which is no feature list in the collection's "
        "schema",
        Quote(name_));
  }
  if (array_ != nullptr) RETURN_IF_ERROR(CheckShape(field));
  RETURN_IF_ERROR(MakeRun(cells, field.steps.has_value()));
  if (run_.empty() && !field.steps) return OkStatus();
  if (run_.size() < entry_starts_.size() && settled_) {
    std::string& start = entry_starts_[run_.size()];
    if (start.empty()) AppendEntryStart(name_, feature_kind(), run_.size(), start);
    features += start;
  } else {
    AppendEntryStart(name_, feature_kind(), run_.size(), features);
  }
  features += run_;
  return OkStatus();
}

Status Column::EncodeSteps(std::span<const Cell> cells, const Field& field,
                           std::string& feature_lists) {
  if (!field.steps && cells[0].form == Cell::Form::kNull) return OkStatus();
  const size_t count = field.steps.value_or(1);
  const size_t usual_size = count == 0 ? 0 : cells.size() / count;
  std::string steps;
  for (size_t step = 0; step < count; ++step) {
    const size_t size = field.ragged_steps.empty() ? usual_size : field.ragged_steps[step];
    RETURN_IF_ERROR(MakeRun(cells.first(size), true));
    cells = cells.subspan(size);
    AppendStepStart(feature_kind(), run_.size(), steps);
    steps += run_;
  }
  AppendMapEntry(name_, steps, feature_lists);
  return OkStatus();
}

Status Column::Misfit(const Cell& cell) const {
  const std::string found = fmt::format(
      "has {} in column {}", cell.form == Cell::Form::kNull ? "a gap in a list" : Quote(cell.text),
      Quote(name_));
  if (kind_ == ColumnKind::kTime) {
    return InvalidArgument(
        "{}, which needs a time like 2026-03-01 14:05:00, or Unix seconds or milliseconds", found);
  }
  constexpr std::array<std::string_view, 4> kReasons = {
      "in the other rows",
      "in the records already there; --type gives it another kind, such as time", "as --type says",
      "in the collection's schema"};
  return InvalidArgument("{}, which is {} {}", found, KindText(),
                         kReasons[static_cast<size_t>(basis_)]);
}

}  // namespace exampled
