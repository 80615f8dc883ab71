// A short way to read a table's text as `examplectl import` does.
#pragma once

#include <string>
#include <vector>

#include "formats/json/record_json.h"
#include "formats/table/csv_rows.h"
#include "formats/table/data_file.h"
#include "formats/table/json_rows.h"
#include "tests/support/test.h"

namespace exampled {

struct TableOutcome {
  Status status;
  // Each record's features as JSON, or "skipped", with a space after it.
  std::string rows;
  std::string notes;
};

inline TableOutcome ReadTable(std::string_view text, const CsvOptions& csv = {},
                              const ColumnSettings& settings = {}) {
  TableOutcome outcome;
  Columns columns(settings);
  const Notify note = [&](std::string_view said) { outcome.notes.append(said) += '\n'; };
  const auto pass = [&](bool first) -> Status {
    Input input = Input::FromBytes(text, "f");
    ASSIGN_OR_RETURN(const FileFormat format, PrepareDataFile(input, std::nullopt, ""));
    const Notify notify = first ? note : [](std::string_view /*said*/) {};
    ASSIGN_OR_RETURN(const auto rows, format == FileFormat::kCsv
                                          ? OpenCsv(std::move(input), csv, columns, notify)
                                          : OpenJsonTable(std::move(input), columns, notify));
    while (rows->Next()) {
      if (first) {
        RETURN_IF_ERROR(columns.Observe(rows->row()));
        continue;
      }
      const StatusOr<RecordView> record = columns.Encode(rows->row());
      if (!record.ok() && !settings.skip_invalid) return record.status();
      std::string json = record.ok() ? "" : "skipped";
      if (record.ok()) AppendRecordJson(*record, json);
      constexpr std::string_view kOnlyFeatures = R"({"features":)";
      const bool is_bare =
          json.starts_with(kOnlyFeatures) && json.find("feature_lists") == std::string::npos;
      outcome.rows +=
          (is_bare ? json.substr(kOnlyFeatures.size(), json.size() - kOnlyFeatures.size() - 1)
                   : json) +
          " ";
    }
    RETURN_IF_ERROR(rows->status());
    return first ? columns.Settle(note) : columns.CheckNames();
  };
  outcome.status = pass(true);
  if (outcome.status.ok()) outcome.status = pass(false);
  return outcome;
}

// Returns the rows of a table that must be read without an error.
inline std::string RowsOf(std::string_view text, const CsvOptions& csv = {},
                          const ColumnSettings& settings = {}) {
  const TableOutcome outcome = ReadTable(text, csv, settings);
  REQUIRE_OK(outcome.status);
  return outcome.rows;
}

}  // namespace exampled
