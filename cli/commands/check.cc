#include "base/text.h"
#include "cli/commands/commands.h"
#include "formats/json/json_writer.h"

namespace exampled::cli {
namespace {

Status Print(Context& context, const CheckReport& report) {
  if (!context.json) {
    for (const std::string& problem : report.problems) RETURN_IF_ERROR(context.PrintLine(problem));
    return context.PrintLine(fmt::format("{} in {} are sound", Plural(report.records, "record"),
                                         Plural(report.collections, "collection")));
  }
  std::string text;
  JsonWriter json(text);
  json.BeginObject()
      .Key("collections")
      .Uint(report.collections)
      .Key("records")
      .Uint(report.records);
  json.Key("problems").BeginArray();
  for (const std::string& problem : report.problems) json.String(problem);
  json.EndArray().EndObject();
  return context.PrintLine(text);
}

Status Run(Context& context) {
  ASSIGN_OR_RETURN(Client client, context.ConnectWithProgress("checking"));
  ASSIGN_OR_RETURN(const CheckReport report, client.Check());
  ClearProgress();
  RETURN_IF_ERROR(Print(context, report));
  if (report.problems.empty()) return OkStatus();
  RETURN_IF_ERROR(context.out.Flush());
  return DataLoss("the store is damaged. Stop the daemon, and use exampled --repair or --restore");
}

}  // namespace

void AddCheck(Command& root) {
  root.Subcommand("check", "Verify every record and counter, and name what is damaged")
      .Json()
      .Run(Run);
}

}  // namespace exampled::cli
