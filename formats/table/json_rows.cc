#include "formats/table/json_rows.h"

#include <algorithm>
#include <set>

#include "base/crc32c.h"
#include "formats/example/example.h"
#include "formats/json/feature_json.h"
#include "formats/json/json_lines.h"
#include "formats/json/record_json.h"
#include "formats/table/json_flattener.h"

namespace exampled {
namespace {

constexpr std::string_view kRecordsAdvice =
    R"(from pandas, write it with to_json(orient="records", lines=True))";

uint32_t ChecksumOf(const JsonValue& value, uint32_t checksum) {
  checksum = Crc32c(value.text(), Crc32c(value.key(), checksum + 1));
  for (const JsonValue& item : value.items()) checksum = ChecksumOf(item, checksum);
  return checksum;
}

bool IsIndex(const JsonValue& member) {
  const std::string& key = member.key();
  return !key.empty() && key.find_first_not_of("0123456789") == std::string::npos &&
         (key == "0" || key[0] != '0');
}

// Returns whether the value is an object of objects that all have the same keys.
bool IsGrid(const JsonValue& value) {
  const auto is_like_first = [&](const JsonValue& member) {
    return member.is_object() && std::ranges::equal(member.items(), value.items()[0].items(), {},
                                                    &JsonValue::key, &JsonValue::key);
  };
  return value.is_object() && value.size() != 0 && value.items()[0].size() != 0 &&
         std::ranges::all_of(value.items(), is_like_first);
}

// Returns whether a file's only document is a whole table in another of pandas' orientations.
bool IsOtherTable(const JsonValue& value) {
  constexpr size_t kMostKeysOfARecord = 16;
  if (value["data"].is_array() &&
      (value["columns"].is_array() || value["schema"]["fields"].is_array()))
    return true;
  return IsGrid(value) && (std::ranges::all_of(value.items(), IsIndex) ||
                           value.items()[0].size() > kMostKeysOfARecord);
}

// Returns whether the object has its features under "features", and nothing beside them but what
// `examplectl read` writes there.
bool HasRecordMembers(const JsonValue& value, std::string_view token_field) {
  return value["features"].is_object() &&
         std::ranges::all_of(value.items(), [&](const JsonValue& member) {
           const std::string& key = member.key();
           return key == "features" || key == token_field || key == "producer_token" ||
                  key == "feature_lists" || key == "unknown_fields";
         });
}

bool HasMoreThanFeatures(const JsonValue& record) {
  return record.Find("feature_lists") != nullptr || record.Find("unknown_fields") != nullptr;
}

// Returns whether each feature is a flat list, so that its kind is as it was written.
bool HasExactFeatures(const JsonValue& record) {
  const auto is_single = [](const JsonValue& value) {
    return !value.is_array() && !value.is_null() && !IsNestedObject(value);
  };
  return std::ranges::all_of(record["features"].items(), [&](const JsonValue& feature) {
    return WrappedKind(feature) != FeatureKind::kNone ||
           (feature.is_array() && std::ranges::all_of(feature.items(), is_single));
  });
}

class JsonRows : public RowReader {
 public:
  JsonRows(JsonLinesReader reader, Columns& columns, Notify notify)
      : reader_(std::move(reader)),
        flattener_(columns, row_),
        notify_(std::move(notify)),
        has_types_(!columns.settings().types.empty()) {
    row_.file = reader_.input().name();
    const ColumnSettings& settings = columns.settings();
    if (!settings.token_column.empty()) record_options_.token_field = settings.token_column;
    for (const SchemaFeature& feature : settings.schema.features) {
      if (feature.kind == FeatureKind::kFloat) record_options_.float_features.insert(feature.key);
    }
    record_options_.on_spoiled = [this](std::string_view key) {
      if (spoiled_.size() < kMaxColumns && spoiled_.emplace(key).second)
        notify_(fmt::format("{}: {}. Give it as a whole number or as text", row_.Location(),
                            SpoiledFloatWarning(key)));
    };
  }

  // Reads the first document, and looks at whether another follows.
  Status Start() {
    // pandas writes a whole table on one line.
    constexpr size_t kTellingBytes = 4096;
    const std::string_view start = reader_.input().buffered().substr(0, kTellingBytes);
    const bool may_be_table = start.size() == kTellingBytes &&
                              start.find('\n') == std::string_view::npos && start.starts_with('{');
    const size_t bracket = start.find_first_of("[{");
    const bool is_list = bracket != std::string_view::npos && start[bracket] == '[';
    if (!reader_.Next()) return reader_.status();
    first_ = reader_.document();
    if (may_be_table && !first_->problem.ok())
      return InvalidArgument("{}. If that is a whole table {}", Message(first_->problem),
                             kRecordsAdvice);
    has_second_ = reader_.Next();
    const JsonValue& value = first_->value;
    if (has_second_ || is_list) return OkStatus();
    by_column_ = IsGrid(value) && std::ranges::all_of(value.items()[0].items(), IsIndex);
    if (!by_column_ && IsOtherTable(value))
      return InvalidArgument("{} seems to be a whole table in one object. If it is {}", row_.file,
                             kRecordsAdvice);
    if (by_column_) {
      notify_(
          fmt::format("{} is taken for a table by columns, as pandas writes it. If it is one "
                      "record, put it in [ ]",
                      row_.file));
    } else if (IsGrid(value) && !HasRecordMembers(value, record_options_.token_field)) {
      notify_(fmt::format("{} is taken for one record. If it is a table {}", row_.file,
                          kRecordsAdvice));
    }
    for (size_t i = 0; by_column_ && i < value.items()[0].size(); ++i)
      has_index_ |= value.items()[0].items()[i].key() != std::to_string(i);
    return OkStatus();
  }

  bool Next() override {
    if (!status_.ok() || !first_) return false;
    flattener_.StartRow();
    const size_t index = rows_++;
    Status added;
    if (by_column_) {
      if (index >= first_->value.items()[0].size()) return false;
      added = TakeFromColumns(index);
    } else if (index == 0 || (index == 1 ? has_second_ : reader_.Next())) {
      added = TakeDocument(index == 0 ? *first_ : reader_.document());
    } else {
      status_ = reader_.status();
      return false;
    }
    if (added.ok()) added = flattener_.FinishRow();
    if (added.ok()) return true;
    (absl::IsInvalidArgument(added) ? row_.problem : status_) =
        InvalidArgument("{} {}", row_.Location(), Message(added));
    return status_.ok();
  }

  const Input& input() const override { return reader_.input(); }

 private:
  Status TakeDocument(const JsonDocument& document) {
    const JsonValue& value = document.value;
    row_.line = document.line;
    row_.checksum = ChecksumOf(value, 0);
    row_.problem = document.problem;
    if (!row_.problem.ok()) return OkStatus();
    if (!value.is_object())
      return InvalidArgument(R"(has no object, but a row is one, such as {{"label":3}})");
    const bool is_record = HasRecordMembers(value, record_options_.token_field);
    if (is_record && (HasMoreThanFeatures(value) || (!has_types_ && HasExactFeatures(value)))) {
      StatusOr<ParsedRecord> record = RecordFromJson(value, record_options_);
      row_.problem = Annotate(record.status(), row_.Location());
      row_.is_record = true;
      if (record.ok())
        std::tie(row_.example, row_.token) = std::tie(record->example, record->token);
      if (row_.example) ForEachFeature(*row_.example, std::bind_front(&JsonRows::NoteKind, this));
      return OkStatus();
    }
    if (is_record) {
      const StatusOr<std::string> token = TokenOfJson(value, record_options_.token_field);
      row_.problem = Annotate(token.status(), row_.Location());
      row_.token = token.value_or("");
    }
    for (const JsonValue& member : (is_record ? value["features"] : value).items())
      RETURN_IF_ERROR(flattener_.Add(member.key(), member));
    return OkStatus();
  }

  // A line that is a record already keeps its kinds, even if they differ from other lines'.
  void NoteKind(std::string_view key, const FeatureView& feature) {
    if (feature.kind() == FeatureKind::kNone) return;
    const auto known = kinds_.find(key);
    if (known == kinds_.end()) {
      if (kinds_.size() < kMaxColumns) kinds_.emplace(key, feature.kind());
    } else if (known->second != feature.kind() && known->second != FeatureKind::kNone) {
      notify_(fmt::format("{}: feature {} was {} and is now {}; --type gives it one kind",
                          row_.Location(), Quote(key),
                          KindName(std::exchange(known->second, FeatureKind::kNone)),
                          KindName(feature.kind())));
    }
  }

  // Takes a row from {COLUMN: {INDEX: VALUE}}. An index that only counts the rows is left out.
  Status TakeFromColumns(size_t index) {
    const std::vector<JsonValue>& columns = first_->value.items();
    row_.line = first_->line;
    row_.checksum = 0;
    if (has_index_) {
      ASSIGN_OR_RETURN(index_, ParseJson(columns[0].items()[index].key()));
      RETURN_IF_ERROR(flattener_.Add("index", index_));
    }
    for (const JsonValue& column : columns) {
      row_.checksum = ChecksumOf(column.items()[index], row_.checksum);
      RETURN_IF_ERROR(flattener_.Add(column.key(), column.items()[index]));
    }
    return OkStatus();
  }

  JsonLinesReader reader_;
  JsonFlattener flattener_;
  Notify notify_;
  const bool has_types_;
  RecordJsonOptions record_options_;
  std::set<std::string> spoiled_;
  std::map<std::string, FeatureKind, std::less<>> kinds_;
  std::optional<JsonDocument> first_;
  bool has_second_ = false;
  bool by_column_ = false;
  bool has_index_ = false;
  JsonValue index_;
  size_t rows_ = 0;
};

}  // namespace

StatusOr<std::unique_ptr<RowReader>> OpenJsonTable(Input input, Columns& columns, Notify notify) {
  ASSIGN_OR_RETURN(JsonLinesReader reader, JsonLinesReader::Open(std::move(input)));
  auto rows = std::make_unique<JsonRows>(std::move(reader), columns, std::move(notify));
  RETURN_IF_ERROR(rows->Start());
  return rows;
}

}  // namespace exampled
