#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/table.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::cli {
namespace {

std::string ToJson(const DaemonStatus& status, const std::string& socket) {
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Key("version").String(status.version).Key("pid").Uint(status.pid);
  WriteTime(status.started, json.Key("started"));
  json.Key("socket").Bytes(socket).Key("state_dir").Bytes(status.state_dir);
  json.Key("connections").Uint(status.connections).Key("collections").Uint(status.collections);
  json.Key("records").Uint(status.records).Key("store_bytes").Uint(status.store_bytes);
  json.Key("free_bytes").Uint(status.free_bytes).EndObject();
  return text;
}

Status PrintMetrics(Context& context) {
  if (context.json) return context.UsageError("give either --json or --prometheus");
  wire::Request request;
  request.mutable_metrics();
  ASSIGN_OR_RETURN(const wire::Reply reply, context.Call(request));
  return context.out.Write(reply.metrics().text());
}

Status Run(Context& context) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(const DaemonStatus status, client.GetStatus());
  if (context.json) return context.PrintLine(ToJson(status, client.socket()));
  Table table("ll");
  table.Add({"daemon", fmt::format("exampled {}, process {}, started {}", status.version,
                                   status.pid, LocalTime(status.started))});
  // The daemon reports these figures only to root and to its own user.
  const bool reported = status.connections != 0;
  table.Add({"socket",
             client.socket() + (reported ? ", " + Plural(status.connections, "connection") : "")});
  const std::string usage =
      fmt::format(", {} used, {} free", ByteSize(status.store_bytes), ByteSize(status.free_bytes));
  table.Add({"store", status.state_dir + (reported ? usage : "")});
  table.Add({"holds",
             Plural(status.records, "record") + " in " + Plural(status.collections, "collection")});
  return table.Print(context.out);
}

}  // namespace

void AddStatus(Command& root) {
  static bool prometheus = false;
  root.Subcommand("status", "Show the daemon and its store")
      .Json()
      .Flag("--prometheus", prometheus, "Print metrics, as for node_exporter's textfile collector")
      .Run([](Context& context) { return prometheus ? PrintMetrics(context) : Run(context); });
}

}  // namespace exampled::cli
