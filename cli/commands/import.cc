#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/collection_kinds.h"
#include "cli/commands/commands.h"
#include "cli/import/importer.h"
#include "cli/import/paths.h"
#include "cli/import/preview.h"

namespace exampled::cli {
namespace {

struct Options {
  std::vector<std::string> paths;
  ImportOptions import;
  FileOptions files;
  ColumnSettings columns;
  bool no_quotes = false;
  bool dry_run = false;
};

Parser FormatName(std::optional<FileFormat>& to) {
  return [&to](const std::string& name) {
    if (name == "tfrecord") to = FileFormat::kTfRecord;
    if (name == "csv" || name == "tsv") to = FileFormat::kCsv;
    if (name == "json" || name == "jsonl") to = FileFormat::kJson;
    return to ? OkStatus() : InvalidArgument("must be tfrecord, csv or json, not {}", Quote(name));
  };
}

Parser ColumnType(ColumnSettings& to) {
  return [&to](const std::string& text) {
    const size_t equals = text.rfind('=');
    for (const auto kind :
         {ColumnKind::kInt, ColumnKind::kFloat, ColumnKind::kBytes, ColumnKind::kTime}) {
      if (equals == std::string::npos || text.substr(equals + 1) != ColumnKindName(kind)) continue;
      to.types[text.substr(0, equals)] = kind;
      return OkStatus();
    }
    return InvalidArgument("must be a column's name and =int, =float, =bytes or =time, not {}",
                           Quote(text));
  };
}

Parser Separator(std::optional<char>& to) {
  return [&to](const std::string& text) {
    if (text == "tab" || text == "\\t") to = '\t';
    if (text.size() == 1 && text != "\"" && text != "\n" && text != "\r" &&
        absl::ascii_isascii(text[0]))
      to = text[0];
    return to ? OkStatus()
              : InvalidArgument("must be one ASCII character or the word tab, not {}", Quote(text));
  };
}

Parser DecimalMark(std::optional<NumberStyle>& to) {
  return [&to](const std::string& text) {
    if (text == "point" || text == ".") to = NumberStyle::kPoint;
    if (text == "comma" || text == ",") to = NumberStyle::kComma;
    return to ? OkStatus() : InvalidArgument("must be point or comma, not {}", Quote(text));
  };
}

Parser HeaderLine(std::optional<uint64_t>& to) {
  return [&to](const std::string& text) {
    if (text != "none") return Number(to, 1)(text);
    to = 0;
    return OkStatus();
  };
}

Parser LineRange(CsvOptions& to) {
  return [&to](const std::string& text) -> Status {
    const size_t dash = text.find('-');
    if (dash == std::string::npos)
      return InvalidArgument("must be like 3-120, or 3- for all from line 3 on, not {}",
                             Quote(text));
    RETURN_IF_ERROR(Number(to.first_line, 1)(text.substr(0, dash)));
    return dash + 1 == text.size()
               ? OkStatus()
               : Number(to.last_line, to.first_line.value_or(1))(text.substr(dash + 1));
  };
}

Parser ColumnNames(std::vector<std::string>& to) {
  return [&to](const std::string& text) {
    to = absl::StrSplit(text, ',');
    for (std::string& name : to) absl::StripAsciiWhitespace(&name);
    return IsUtf8(text) ? OkStatus() : InvalidArgument("must be UTF-8");
  };
}

Status Run(Context& context, Options& options) {
  // Check every file first, so that a typo in the last name does not leave the others imported.
  ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                   FindImportFiles(options.paths, options.files.format, options.files.encoding));
  ASSIGN_OR_RETURN(Client client, context.Connect());
  RETURN_IF_ERROR(LoadCollectionKinds(context, options.columns));
  options.columns.skip_invalid = options.import.skip_invalid;
  options.files.csv.quotes = !options.no_quotes;
  ImportFiles files(paths, options.files, options.columns);
  RETURN_IF_ERROR(files.Survey());
  return options.dry_run ? PrintPreview(context, files, options.import.skip_invalid)
                         : StoreFiles(context, client, files, options.import);
}

}  // namespace

void AddImport(Command& root) {
  static Options options;
  CsvOptions& csv = options.files.csv;
  root.Subcommand("import", "Store the records of TFRecord, CSV or JSON files")
      .Collection()
      .Arguments("FILE", options.paths,
                 "Plain or compressed; a folder; NAME@N for N shards; - for standard input")
      .Flag("--dry-run", options.dry_run,
            "Show the columns' kinds and the first records, and store nothing")
      .Flag("--skip-invalid", options.import.skip_invalid,
            "Count bad records and go on, instead of stopping")
      .Option("--source", "NAME", Text(options.import.source),
              "Know the files, taken together, by this name instead of by their paths")
      .Flag("--again", options.import.again, "Import from the start, whatever was imported before")
      .Option("--format", "FORMAT", FormatName(options.files.format),
              "tfrecord, csv or json. Default: by the content")
      .RepeatedOption("--type", "NAME=KIND", ColumnType(options.columns),
                      "Store a column as int, float, bytes, or time in Unix milliseconds")
      .Option("--token-field", "NAME", Text(options.columns.token_column),
              "The column that holds each record's token")
      .Option("--encoding", "NAME", Text(options.files.encoding),
              "Such as windows-1252. Default: UTF-8")
      .Option("--separator", "CHARACTER", Separator(csv.separator),
              "What stands between the cells of CSV, or tab")
      .Option("--decimal", "MARK", DecimalMark(csv.style),
              "What starts a fraction in CSV: point or comma")
      .Option("--header", "LINE", HeaderLine(csv.header_line),
              "The line of CSV with the columns' names, or none")
      .Option("--columns", "A,B", ColumnNames(csv.names), "Names for the columns of CSV")
      .Option("--lines", "FIRST-LAST", LineRange(csv),
              "Take only the rows on these lines of CSV; LAST may be left out")
      .Flag("--no-quotes", options.no_quotes, "Take the quotes in CSV as part of the text")
      .Flag("--force", options.files.force,
            "Store TFRecord files whose records seem to be no examples")
      .Json()
      .Details(
          "The same import again, after a crash or after a file has grown, stores only the "
          "rest.\n\n"
          "Examples:\n  examplectl import images train.tfrecord@16\n"
          "  examplectl import sensors log.csv.gz --type at=time")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
