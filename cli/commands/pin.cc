#include "cli/commands/commands.h"
#include "cli/selection_options.h"
#include "formats/json/json_writer.h"

namespace exampled::cli {
namespace {

Status Run(Context& context, const Selection& selection, const Ordering& ordering) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(const std::string token, client.Pin(context.collection, selection, ordering));
  if (!context.json) return context.PrintLine(token);
  std::string text;
  JsonWriter(text).BeginObject().Key("token").Bytes(token).EndObject();
  return context.PrintLine(text);
}

}  // namespace

void AddPin(Command& root) {
  static Selection selection;
  static Ordering ordering;
  Command command =
      root.Subcommand("pin", "Print a token that fixes a range, for shards to share").Collection();
  AddSelection(command, selection);
  AddOrdering(command, ordering);
  command.Json()
      .Details(
          "Example:\n  pin=$(examplectl pin clicks --shuffle 7)\n"
          "  examplectl read clicks --after \"$pin\" --shard 0/2")
      .Run([](Context& context) { return Run(context, selection, ordering); });
}

}  // namespace exampled::cli
