#include <fcntl.h>

#include "base/text.h"
#include "cli/collection_kinds.h"
#include "cli/commands/commands.h"
#include "cli/ingest.h"
#include "cli/interrupt.h"
#include "cli/line_encoder.h"
#include "formats/json/json_lines.h"

namespace exampled::cli {
namespace {

struct Options {
  std::string file = "-";
  std::string token_field = "token";
  bool skip_invalid = false;
  bool replace = false;
};

Status AddAll(JsonLinesReader& reader, LineEncoder& encoder, Ingest& ingest) {
  Progress progress("appending", ::isatty(STDIN_FILENO) == 0 || reader.input().raw_size());
  for (uint64_t records = 1; reader.Next(); ++records) {
    const JsonDocument& document = reader.document();
    const std::string line = Commas(document.line);
    if (!document.problem.ok() && Interrupt::Signalled()) {
      Say(reader.Location() + " was interrupted part-way, and is not stored");
    } else if (!document.problem.ok()) {
      RETURN_IF_ERROR(ingest.Reject(document.problem, line));
    } else if (const StatusOr<ParsedRecord> record = encoder.Encode(document.value); record.ok()) {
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
  ColumnSettings collection;
  RETURN_IF_ERROR(LoadCollectionKinds(context, collection));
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
  LineEncoder encoder(std::move(collection), options.token_field);
  Ingest ingest(context, client, options.skip_invalid, options.replace);
  const auto namer = [&name](std::string_view line) {
    return fmt::format("{}: the record at line {}", name, line);
  };
  RETURN_IF_ERROR(ingest.Begin("", namer).status());
  RETURN_IF_ERROR(ingest.End(AddAll(reader, encoder, ingest)));
  return ingest.Report();
}

}  // namespace

void AddAppend(Command& root) {
  static Options options;
  root.Subcommand("append", "Store records from JSON Lines")
      .Collection()
      .OptionalArgument("FILE", Text(options.file), "Default: standard input")
      .Option("--token-field", "NAME", Text(options.token_field),
              "The member that holds each record's token. Default: token")
      .Flag("--skip-invalid", options.skip_invalid,
            "Count bad records and go on, instead of stopping")
      .Flag("--replace", options.replace,
            "Erase the record that each token names, and store this one in its stead")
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
