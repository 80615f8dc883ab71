#include "cli/import/preview.h"

#include <array>

#include <absl/strings/str_join.h>

#include "cli/table.h"
#include "formats/example/example.h"
#include "formats/json/record_json.h"

namespace exampled::cli {
namespace {

// Returns the first records as JSON.
StatusOr<std::vector<std::string>> FirstRecords(ImportFiles& files, bool skip_invalid) {
  constexpr size_t kShown = 5;
  std::vector<std::string> lines;
  for (size_t i = 0; i < files.size() && lines.size() < kShown; ++i) {
    RETURN_IF_ERROR(files.Read(i, [&](const FileRecord& next) -> StatusOr<bool> {
      Status problem = next.record.status();
      if (problem.ok()) {
        const Status valid = ValidateExample(next.record->example.value_or(""));
        if (!valid.ok())
          problem = InvalidArgument("{} {}", next.place.Text(files.path(i)), Message(valid));
      }
      if (problem.ok()) AppendRecordJson(*next.record, lines.emplace_back());
      if (!problem.ok() && !skip_invalid) return problem;
      return lines.size() < kShown;
    }));
  }
  return lines;
}

}  // namespace

Status PrintPreview(Context& context, ImportFiles& files, bool skip_invalid) {
  constexpr std::array<std::string_view, 4> kBases = {"file", "records", "option", "schema"};
  ASSIGN_OR_RETURN(const std::vector<std::string> records, FirstRecords(files, skip_invalid));
  const Columns& columns = files.columns();
  Table table("lll");
  table.Add({"COLUMN", "KIND", "FROM"});
  std::string text;
  JsonWriter json(text);
  json.BeginArray();
  for (const Column& column : columns.all()) {
    const std::string kind = columns.IsToken(column) ? "token" : column.KindText();
    const std::string_view basis = kBases[static_cast<size_t>(column.basis())];
    table.Add({column.name(), kind, std::string(basis)});
    json.BeginObject()
        .Key("name")
        .String(column.name())
        .Key("kind")
        .String(kind)
        .Key("from")
        .String(basis)
        .EndObject();
  }
  json.EndArray();
  if (context.json)
    return context.PrintLine(
        fmt::format(R"({{"columns":{},"records":[{}]}})", text, absl::StrJoin(records, ",")));
  if (!columns.all().empty()) {
    RETURN_IF_ERROR(table.Print(context.out));
    RETURN_IF_ERROR(context.PrintLine(""));
  }
  for (const std::string& line : records) RETURN_IF_ERROR(context.PrintLine(line));
  return OkStatus();
}

}  // namespace exampled::cli
