// One column of a table: how its kind is chosen, and how its cells become a feature.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/table/row.h"
#include "formats/tensor/schema.h"

namespace exampled {

// A column of kTime is stored as int64 Unix milliseconds. One of kNone has no values.
enum class ColumnKind : uint8_t { kNone, kBytes, kFloat, kInt, kTime };

// Returns the word for a kind that `import --type` takes, or "none".
std::string_view ColumnKindName(ColumnKind kind);
ColumnKind ColumnKindOf(FeatureKind kind);

// Returns the warning for a feature with a number that IsSpoiledByFloat32, up to its remedy.
std::string SpoiledFloatWarning(std::string_view key);

// A column is first shown all its cells, then settled, and then encodes them. Once it is settled,
// further cells have to fit its kind.
class Column {
 public:
  // Says where the kind came from.
  enum class Basis : uint8_t { kCells, kStoredRecords, kOption, kSchema };

  explicit Column(std::string name) : name_(std::move(name)) {}

  // Sets the kind beforehand. With kSchema, `declared` is its feature, which must outlive it.
  void Fix(ColumnKind kind, Basis basis, const SchemaFeature* declared = nullptr);

  // Fails if the kind is fixed, and the field does not fit it.
  Status Observe(const Row& row, const Field& field);
  // Chooses the kind, and warns of what it will change. It fails if a few cells of text keep the
  // column from being one of numbers, unless `skip_invalid` lets those cells be refused instead.
  Status Settle(bool skip_invalid, const Notify& notify);

  // Appends the field to one of the two serialized maps, unless it has no value. The caller puts
  // the row's location in front of an error.
  Status Encode(const Row& row, const Field& field, std::string& features,
                std::string& feature_lists);

  const std::string& name() const { return name_; }
  Basis basis() const { return basis_; }
  bool is_float32() const;
  // Returns text like "float", "int list" or "uint8[28, 28]".
  std::string KindText() const;

 private:
  // The first cell of some sort, for a message.
  struct Sighting {
    void Note(const Row& row, const Cell& cell);

    uint64_t count = 0;
    std::string location;
    std::string quoted;
  };

  void Tally(const Row& row, const Cell& cell, bool in_list);
  bool HasFewTextsAmongNumbers() const;
  ColumnKind KindOfNumbers() const;
  void ExplainChoice(const Notify& notify) const;
  void WarnOfChanges(const Notify& notify);

  FeatureKind feature_kind() const;
  Status CheckShape(const Field& field) const;
  // Appends a cell's value to `run_`. Returns false if the cell does not fit the kind.
  bool AppendValue(const Cell& cell, bool in_list);
  Status MakeRun(std::span<const Cell> cells, bool in_list);
  Status EncodeSteps(std::span<const Cell> cells, const Field& field, std::string& feature_lists);
  Status Misfit(const Cell& cell) const;

  std::string name_;
  ColumnKind kind_ = ColumnKind::kNone;
  Basis basis_ = Basis::kCells;
  bool settled_ = false;
  const ArrayType* array_ = nullptr;
  bool is_feature_list_ = false;

  // These count the cells that have been observed.
  uint64_t numbers_ = 0;
  uint64_t decimals_ = 0;
  uint64_t not_int64_ = 0;
  uint64_t nans_ = 0;
  uint64_t strings_ = 0;
  Sighting identifiers_;
  Sighting grouped_;
  Sighting texts_;
  Sighting missing_marks_;
  Sighting gaps_in_lists_;
  Sighting spoiled_;
  bool texts_resemble_numbers_ = true;
  bool has_ragged_lists_ = false;
  bool warned_ = false;

  // The encoded values of one feature or step.
  std::string run_;
  // What comes before a short run in the features' map, by the run's size.
  std::array<std::string, 24> entry_starts_;
};

}  // namespace exampled
