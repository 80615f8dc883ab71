#include "cli/line_encoder.h"

#include <algorithm>

#include "cli/terminal.h"
#include "formats/example/example.h"
#include "formats/json/feature_json.h"

namespace exampled::cli {
namespace {

// Lines may bring ever new keys, of which only so many are remembered.
template <typename Keys>
bool HasRoomFor(const Keys& keys, std::string_view key) {
  constexpr size_t kLongestKey = 1024;
  return keys.size() < kMaxColumns && key.size() <= kLongestKey;
}

}  // namespace

LineEncoder::LineEncoder(ColumnSettings collection, std::string token_field)
    : columns_(std::move(collection)),
      options_{.token_field = std::move(token_field)},
      kinds_(columns_.settings().stored_kinds) {
  for (const SchemaFeature& feature : columns_.settings().schema.features) {
    if (feature.kind == FeatureKind::kFloat) options_.float_features.insert(feature.key);
    if (feature.array || feature.list)
      options_.encode_specially = std::bind_front(&LineEncoder::EncodeDeclared, this);
    // The daemon refuses any other kind.
    kinds_[feature.key] = FeatureKind::kNone;
  }
  options_.on_spoiled = [this](std::string_view key) {
    if (HasRoomFor(spoiled_, key) && spoiled_.emplace(key).second)
      Say(SpoiledFloatWarning(key) +
          ". To keep such numbers, give them as whole numbers, such as milliseconds, or declare a "
          "float64 array in the schema");
  };
}

StatusOr<ParsedRecord> LineEncoder::Encode(const JsonValue& line) {
  StatusOr<ParsedRecord> record = RecordFromJson(line, options_);
  if (record.ok() && record->example)
    ForEachFeature(*record->example, [&](std::string_view key, const FeatureView& feature) {
      NoteKind(key, feature.kind());
    });
  return record;
}

StatusOr<bool> LineEncoder::EncodeDeclared(const std::string& key, const JsonValue& value,
                                           std::string& features, std::string& feature_lists) {
  const SchemaFeature* const declared = columns_.settings().schema.Find(key);
  if (declared == nullptr || !(declared->array || declared->list)) return false;
  // An array may come as the byte string that `read` writes.
  if (declared->array &&
      BytesFromJson(value.is_array() && value.size() == 1 ? value[0] : value).ok())
    return false;
  flattener_.StartRow();
  Status status = flattener_.Add(key, value);
  for (const Field& field : row_.fields)
    status.Update(field.column->Encode(row_, field, features, feature_lists));
  if (!status.ok()) return InvalidArgument("the record {}", Message(status));
  if (!row_.fields.empty() && row_.fields[0].column->is_float32() &&
      std::ranges::any_of(row_.cells, [](const Cell& cell) {
        return IsSpoiledByFloat32(ReadCell(cell.text, cell.style).number.value);
      }))
    options_.on_spoiled(key);
  return true;
}

void LineEncoder::NoteKind(std::string_view key, FeatureKind kind) {
  if (kind == FeatureKind::kNone) return;
  const auto known = kinds_.find(key);
  if (known == kinds_.end()) {
    if (HasRoomFor(kinds_, key)) kinds_.emplace(key, kind);
  } else if (known->second != kind && known->second != FeatureKind::kNone) {
    Say(fmt::format(
        "feature {} was {} and is now {}, and a tensor takes only one kind. `import` gives each "
        "column one kind, and so does a schema",
        Quote(key), KindName(std::exchange(known->second, FeatureKind::kNone)), KindName(kind)));
  }
}

}  // namespace exampled::cli
