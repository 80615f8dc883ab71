// How a column's kind is chosen. column_encoding.cc has the rest of the class.
#include "formats/table/column.h"

#include <cmath>

#include "formats/tensor/tensor_types.h"

namespace exampled {

std::string_view ColumnKindName(ColumnKind kind) {
  constexpr std::array<std::string_view, 5> kNames = {"none", "bytes", "float", "int", "time"};
  return kNames[static_cast<size_t>(kind)];
}

ColumnKind ColumnKindOf(FeatureKind kind) {
  constexpr std::array kKinds = {ColumnKind::kNone, ColumnKind::kBytes, ColumnKind::kFloat,
                                 ColumnKind::kInt};
  return kKinds[static_cast<size_t>(kind)];
}

std::string SpoiledFloatWarning(std::string_view key) {
  return fmt::format(
      "feature {} has a number that float32 cannot hold, since it keeps 7 digits and ends at "
      "3.4e38",
      Quote(key));
}

void Column::Sighting::Note(const Row& row, const Cell& cell) {
  if (count++ != 0) return;
  location = row.Location();
  quoted = Quote(cell.text);
}

void Column::Fix(ColumnKind kind, Basis basis, const SchemaFeature* declared) {
  kind_ = kind;
  basis_ = basis;
  settled_ = true;
  if (declared == nullptr) return;
  array_ = declared->array ? &*declared->array : nullptr;
  is_feature_list_ = declared->list;
}

bool Column::is_float32() const {
  return array_ != nullptr ? array_->dtype == static_cast<int>(DTypeOf(FeatureKind::kFloat))
                           : kind_ == ColumnKind::kFloat;
}

std::string Column::KindText() const {
  if (array_ != nullptr) return array_->Text();
  return fmt::format("{}{}", ColumnKindName(kind_), is_feature_list_ ? ", as a feature list" : "");
}

Status Column::Observe(const Row& row, const Field& field) {
  has_ragged_lists_ |= !field.ragged_steps.empty();
  const bool in_list = field.steps.has_value();
  for (const Cell& cell : row.CellsOf(field)) {
    if (!settled_ || is_float32() || basis_ == Basis::kStoredRecords ||
        cell.form == Cell::Form::kNull)
      Tally(row, cell, in_list);
  }
  if (array_ != nullptr) RETURN_IF_ERROR(CheckShape(field));
  return settled_ ? MakeRun(row.CellsOf(field), in_list) : OkStatus();
}

void Column::Tally(const Row& row, const Cell& cell, bool in_list) {
  using Type = CellValue::Type;
  if (cell.form == Cell::Form::kNull) {
    if (in_list) gaps_in_lists_.Note(row, cell);
    return;
  }
  const CellValue value = ReadCell(cell.text, cell.style);
  const bool is_string = cell.form != Cell::Form::kBare;
  strings_ += is_string;
  if (value.is_number() && std::abs(value.number.value) > 0x1p24 &&
      IsSpoiledByFloat32(value.number.value))
    spoiled_.Note(row, cell);
  // JSON has no infinity, so its writers put that in a string.
  if (value.is_number() && (!is_string || std::isinf(value.number.value))) {
    ++numbers_;
    decimals_ += value.type == Type::kDecimal;
    if (value.type == Type::kIdentifier) identifiers_.Note(row, cell);
    if (value.type == Type::kInteger && cell.style != NumberStyle::kPlain &&
        cell.text.find_first_of(",.") != std::string_view::npos)
      grouped_.Note(row, cell);
    not_int64_ += !value.AsInt64();
  } else if (value.type == Type::kMissing || value.type == Type::kNan) {
    nans_ += value.type == Type::kNan;
    missing_marks_.Note(row, cell);
    not_int64_ += in_list;
  } else {
    texts_.Note(row, cell);
    texts_resemble_numbers_ =
        texts_resemble_numbers_ && value.type != Type::kIdentifier && ResemblesNumber(cell.text);
  }
}

// So few are more likely mistakes, or a row of units, than a sign that the column is text.
bool Column::HasFewTextsAmongNumbers() const {
  const bool are_identifiers = identifiers_.count != 0 && decimals_ == 0;
  return texts_.count != 0 && !are_identifiers && numbers_ >= texts_.count &&
         (texts_.count <= 2 || numbers_ >= 10 * texts_.count);
}

ColumnKind Column::KindOfNumbers() const {
  if (numbers_ == 0)
    return strings_ != 0 ? ColumnKind::kBytes : nans_ != 0 ? ColumnKind::kFloat : ColumnKind::kNone;
  if (identifiers_.count != 0 && decimals_ == 0) return ColumnKind::kBytes;
  if (not_int64_ != 0 || gaps_in_lists_.count != 0) return ColumnKind::kFloat;
  // Writers add ".0" to whole numbers, and only int64 keeps the large ones.
  return decimals_ == 0 || spoiled_.count != 0 ? ColumnKind::kInt : ColumnKind::kFloat;
}

Status Column::Settle(bool skip_invalid, const Notify& notify) {
  if (!settled_) {
    const bool few_texts = HasFewTextsAmongNumbers();
    if (few_texts && !skip_invalid) {
      return InvalidArgument(
          "{} has {} in column {}, which has {} and only {} of text. Give --type {} to store all "
          "of "
          "it as text, or --skip-invalid to leave those rows out{}",
          texts_.location, texts_.quoted, Quote(name_), Plural(numbers_, "number"),
          Plural(texts_.count, "cell"), Quote(name_ + "=bytes"),
          texts_resemble_numbers_ ? ". --decimal says how numbers are written"
                                  : ". --header and --lines say where a table is");
    }
    kind_ = texts_.count != 0 && !few_texts ? ColumnKind::kBytes : KindOfNumbers();
    settled_ = kind_ != ColumnKind::kNone;
    ExplainChoice(notify);
  }
  if (has_ragged_lists_ && !is_feature_list_ && basis_ != Basis::kSchema) {
    is_feature_list_ = true;
    notify(fmt::format(
        "column {} has lists of different lengths in a list, so it is stored as a feature list",
        Quote(name_)));
  }
  WarnOfChanges(notify);
  return OkStatus();
}

void Column::ExplainChoice(const Notify& notify) const {
  if (kind_ == ColumnKind::kNone && missing_marks_.count != 0) {
    notify(
        fmt::format("column {} is left out, since it has only marks for a missing value, such as "
                    "{}; --type {} keeps them",
                    Quote(name_), missing_marks_.quoted, Quote(name_ + "=bytes")));
  } else if (kind_ == ColumnKind::kBytes && texts_.count != 0 && identifiers_.count == 0 &&
             (texts_resemble_numbers_ || 4 * numbers_ >= texts_.count)) {
    notify(
        fmt::format("column {} is stored as text, because {} has {}, which is no plain number. "
                    "--type and --decimal settle that",
                    Quote(name_), texts_.location, texts_.quoted));
  }
}

void Column::WarnOfChanges(const Notify& notify) {
  if (warned_) return;
  const bool is_number = kind_ == ColumnKind::kInt || kind_ == ColumnKind::kFloat;
  if (is_float32() && spoiled_.count != 0) {
    warned_ = true;
    notify(
        fmt::format("{}: {}: {}. To keep such numbers, give --type {} for Unix times, or --type "
                    "{}, or declare a float64 array in the schema",
                    spoiled_.location, SpoiledFloatWarning(name_), spoiled_.quoted,
                    Quote(name_ + "=time"), Quote(name_ + "=bytes")));
  } else if (is_number && basis_ == Basis::kStoredRecords && identifiers_.count != 0) {
    warned_ = true;
    notify(fmt::format(
        "{}: {} is stored as a number, as column {} is in the records already there; --type {} "
        "keeps it as it is written",
        identifiers_.location, identifiers_.quoted, Quote(name_), Quote(name_ + "=bytes")));
  } else if (is_number && basis_ <= Basis::kStoredRecords && grouped_.count != 0 &&
             decimals_ == 0) {
    warned_ = true;
    notify(
        fmt::format("{}: {} is taken for a whole number with its digits in groups; if it is not, "
                    "give --decimal or --type {}",
                    grouped_.location, grouped_.quoted, Quote(name_ + "=bytes")));
  } else if (kind_ == ColumnKind::kBytes && array_ == nullptr && gaps_in_lists_.count != 0) {
    warned_ = true;
    notify(
        fmt::format("{}: column {} has a gap in a list of text, which is stored as an empty string",
                    gaps_in_lists_.location, Quote(name_)));
  }
}

}  // namespace exampled
