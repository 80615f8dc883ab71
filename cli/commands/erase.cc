#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/selection_options.h"
#include "formats/json/json_writer.h"

namespace exampled::cli {
namespace {

struct Options {
  Selection selection;
  std::vector<std::string> tokens;
  bool all = false;
  bool dry_run = false;
  bool yes = false;
};

StatusOr<uint64_t> Erase(const Context& context, const Options& options, const Erasure& erasure) {
  ASSIGN_OR_RETURN(Client client,
                   context.ConnectWithProgress(erasure.dry_run ? "counting" : "erasing"));
  if (options.tokens.empty()) return client.Erase(context.collection, erasure);
  return client.EraseRecords(context.collection, options.tokens, erasure.dry_run);
}

Status Run(Context& context, const Options& options) {
  const Selection& selection = options.selection;
  const bool narrowed = selection.since || selection.until || !selection.where.empty();
  if (int{options.all} + int{narrowed} + int{!options.tokens.empty()} != 1)
    return context.UsageError(
        "give either --all, or --token, or some of --where, --since and --until");
  Erasure erasure{selection.since, selection.until, selection.where, options.all, true};
  if (!options.yes && !options.dry_run) {
    ASSIGN_OR_RETURN(const uint64_t records, Erase(context, options, erasure));
    RETURN_IF_ERROR(Confirm(fmt::format("Erase {} of collection {}{} for good?",
                                        Plural(records, "record"), Quote(context.collection),
                                        options.all ? ", and its cursors' states," : "")));
  }
  erasure.dry_run = options.dry_run;
  ASSIGN_OR_RETURN(const uint64_t records, Erase(context, options, erasure));
  if (!context.json)
    return context.PrintLine((options.dry_run ? "would erase " : "erased ") +
                             Plural(records, "record"));
  std::string text;
  JsonWriter(text)
      .BeginObject()
      .Key("erased")
      .Uint(records)
      .Key("dry_run")
      .Bool(options.dry_run)
      .EndObject();
  return context.PrintLine(text);
}

}  // namespace

void AddErase(Command& root) {
  static Options options;
  Command command =
      root.Subcommand("erase", "Remove records, leaving no trace in the store's files")
          .Collection();
  AddFilterOptions(command, options.selection);
  command.RepeatedOption(
      "--token", "TOKEN",
      [](const std::string& token) {
        options.tokens.push_back(token);
        return OkStatus();
      },
      "The record that has this token; may be given more than once");
  command.Flag("--all", options.all, "Every record, and every cursor's state")
      .Flag("--dry-run", options.dry_run, "Only count")
      .Flag("--yes", options.yes, "Do not ask first")
      .Json()
      .Details("Example:\n  examplectl erase clicks --where 'user == \"u17\"'")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
