#include "base/text.h"
#include "cli/commands/commands.h"
#include "formats/json/json_writer.h"

namespace exampled::cli {
namespace {

Status Run(Context& context, bool yes) {
  ASSIGN_OR_RETURN(Client client, context.ConnectWithProgress("deleting"));
  if (!yes) {
    RETURN_IF_ERROR(Confirm(fmt::format("Delete collection {} with all its records and cursors?",
                                        Quote(context.collection))));
  }
  ASSIGN_OR_RETURN(const uint64_t records, client.Delete(context.collection));
  if (!context.json) return context.PrintLine("deleted " + Plural(records, "record"));
  std::string text;
  JsonWriter(text).BeginObject().Key("deleted").Uint(records).EndObject();
  return context.PrintLine(text);
}

}  // namespace

void AddDelete(Command& root) {
  static bool yes = false;
  root.Subcommand("delete", "Remove a collection with its records, tokens and cursors")
      .Collection()
      .Flag("--yes", yes, "Do not ask first")
      .Json()
      .Run([](Context& context) { return Run(context, yes); });
}

}  // namespace exampled::cli
