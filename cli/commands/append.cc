#include <fcntl.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/ingest.h"
#include "cli/interrupt.h"
#include "formats/json/json_lines.h"
#include "formats/json/record_json.h"
#include "formats/tensor/schema.h"

namespace exampled::cli {
namespace {

struct Options {
  std::string file = "-";
  RecordJsonOptions json;
  bool skip_invalid = false;
};

// Adds the float features of the collection's schema to the options, so that a whole number in such
// a feature is stored as a float.
StatusOr<RecordJsonOptions> WithSchema(RecordJsonOptions json, Client& client,
                                       std::string_view collection) {
  ASSIGN_OR_RETURN(const std::string text, client.GetSchema(collection));
  if (text.empty()) return json;
  ASSIGN_OR_RETURN(const Schema schema, ParseSchema(text));
  for (const SchemaFeature& feature : schema.features) {
    if (feature.kind == FeatureKind::kFloat) json.float_features.insert(feature.key);
  }
  return json;
}

Status AddAll(JsonLinesReader& reader, const RecordJsonOptions& json, Ingest& ingest) {
  Progress progress("appending", ::isatty(STDIN_FILENO) == 0 || reader.input().raw_size());
  for (uint64_t records = 1; reader.Next(); ++records) {
    const JsonDocument& document = reader.document();
    const std::string line = Commas(document.line);
    if (!document.problem.ok() && Interrupt::Signalled()) {
      Say(reader.Location() + " was interrupted part-way, and is not stored");
    } else if (!document.problem.ok()) {
      RETURN_IF_ERROR(ingest.Reject(document.problem, line));
    } else if (const StatusOr<ParsedRecord> record = RecordFromJson(document.value, json);
               record.ok()) {
      RETURN_IF_ERROR(ingest.Add(record->view(), line));
    } else {
      RETURN_IF_ERROR(ingest.Reject(Annotate(record.status(), reader.Location()), line));
    }
    progress.Update(records, reader.input().raw_offset(), reader.input().raw_size());
  }
  return reader.status();
}

Status Run(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  const bool piped = options.file == "-";
  ASSIGN_OR_RETURN(Input input, piped ? Input(Descriptor(STDIN_FILENO), "standard input")
                                      : Input::Open(options.file));
  // `tail -f | append` only ever ends by a signal. The handler turns that signal into the end of
  // the input, so that what was read is stored.
  std::optional<Interrupt> interrupt;
  if (piped)
    interrupt.emplace([] { ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO); });
  const std::string name = input.name();
  ASSIGN_OR_RETURN(JsonLinesReader reader, JsonLinesReader::Open(std::move(input)));
  ASSIGN_OR_RETURN(const RecordJsonOptions json,
                   WithSchema(options.json, client, context.collection));
  Ingest ingest(context, client, options.skip_invalid);
  const auto namer = [&name](std::string_view line) {
    return fmt::format("{}: the record at line {}", name, line);
  };
  RETURN_IF_ERROR(ingest.Begin("", namer).status());
  RETURN_IF_ERROR(ingest.End(AddAll(reader, json, ingest)));
  return ingest.Report();
}

}  // namespace

void AddAppend(Command& root) {
  static Options options;
  root.Subcommand("append", "Store records from JSON Lines")
      .Collection()
      .OptionalArgument("FILE", Text(options.file), "Default: standard input")
      .Option("--token-field", "NAME", Text(options.json.token_field),
              "The member that holds each record's token. Default: token")
      .Flag("--skip-invalid", options.skip_invalid,
            "Count bad records and go on, instead of stopping")
      .Json()
      .Details(
          "A line is a flat object of features, or has them under \"features\". A record whose "
          "token\n"
          "is already there is a duplicate, so give tokens to input that may be sent twice.\n\n"
          "Example:\n  echo '{\"token\":\"t1\",\"label\":3,\"xy\":[0.5,1.0],\"text\":\"hi\"}' | "
          "examplectl append clicks")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
