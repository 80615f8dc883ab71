#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/selection_options.h"
#include "formats/json/json_writer.h"

namespace exampled::cli {
namespace {

struct Options {
  Selection selection;
  CountLevel level = CountLevel::kLow;
  bool scan = false;
};

Status Run(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(Client client, context.ConnectWithProgress("counting"));
  ASSIGN_OR_RETURN(const int64_t count,
                   client.Count(context.collection, options.selection,
                                options.scan ? CountLevel::kScan : options.level));
  std::string text;
  if (context.json) {
    JsonWriter(text).BeginObject().Key("cardinality").Int(count).EndObject();
  } else if (count == kUnknownCardinality) {
    text = "unknown";
    if (::isatty(STDOUT_FILENO) != 0) Say("add --scan to read the records and find out");
  } else {
    text = count == kInfiniteCardinality ? "infinite" : std::to_string(count);
  }
  return context.PrintLine(text);
}

Status SetLevel(const std::string& name, CountLevel& level) {
  level = name == "moderate" ? CountLevel::kModerate : CountLevel::kLow;
  if (name == "moderate" || name == "low") return OkStatus();
  return InvalidArgument("must be low or moderate, not {}", Quote(name));
}

}  // namespace

void AddCount(Command& root) {
  static Options options;
  Command command =
      root.Subcommand("count", "Print how many records a read would give").Collection();
  AddSelection(command, options.selection);
  command
      .Option(
          "--level", "LEVEL", [](const std::string& name) { return SetLevel(name, options.level); },
          "low (the default) uses counters; moderate may read indexes")
      .Flag("--scan", options.scan, "Read the records if need be, and so always know")
      .Json()
      .Details(
          "Prints a number, \"unknown\" (-2 in JSON) or \"infinite\" (-1). No cursor is changed.")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
