#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/ingest.h"
#include "cli/table.h"

namespace exampled::cli {
namespace {

std::string ToJson(const std::vector<WorkerInfo>& workers) {
  std::string text;
  JsonWriter json(text);
  const auto text_or_null = [&json](std::string_view key, const std::string& value) {
    value.empty() ? json.Key(key).Null() : json.Key(key).String(value);
  };
  json.BeginArray();
  for (const WorkerInfo& worker : workers) {
    json.BeginObject().Key("name").String(worker.name).Key("collection").String(worker.collection);
    WriteTime(worker.finished, json.Key("running").Bool(worker.running).Key("finished"));
    json.Key("stored").Uint(worker.counts.stored).Key("duplicates").Uint(worker.counts.duplicates);
    text_or_null("error", worker.error);
    WriteTime(worker.next, json.Key("next"));
    text_or_null("waiting_for", worker.waiting_for);
    json.EndObject();
  }
  json.EndArray();
  return text;
}

std::string Next(const WorkerInfo& worker) {
  if (worker.running) return "running";
  if (!worker.waiting_for.empty()) return "waits for " + worker.waiting_for;
  return worker.next ? LocalTime(worker.next) : "on request";
}

std::string Result(const WorkerInfo& worker) {
  if (!worker.finished) return "-";
  return worker.error.empty() ? "stored " + Plural(worker.counts.stored, "record")
                              : "error: " + worker.error;
}

Status List(Context& context) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(const std::vector<WorkerInfo> workers, client.ListWorkers());
  if (context.json) return context.PrintLine(ToJson(workers));
  Table table("lllll");
  table.Add({"WORKER", "COLLECTION", "NEXT RUN", "LAST RUN", "RESULT"});
  for (const WorkerInfo& worker : workers) {
    table.Add(
        {worker.name, worker.collection, Next(worker), LocalTime(worker.finished), Result(worker)});
  }
  return table.Print(context.out);
}

Status Run(Context& context, const std::string& name) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(const AppendCounts counts, client.RunWorker(name));
  return PrintCounts(context, counts);
}

Status Reset(Context& context, const std::string& name) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  return client.ResetWorker(name);
}

}  // namespace

void AddWorker(Command& root) {
  static std::string name;
  Command worker = root.Subcommand(
      "worker", "List, run or reset the programs that the daemon calls for records");
  worker.Subcommand("list", "Show each worker's last result and next run").Json().Run(List);
  worker.Subcommand("run", "Run a worker now, whatever its schedule and conditions")
      .Argument("NAME", Text(name), "The worker's name")
      .Json()
      .Run([](Context& context) { return Run(context, name); });
  worker.Subcommand("reset", "Forget a worker's last token, so that it starts from the beginning")
      .Argument("NAME", Text(name), "The worker's name")
      .Run([](Context& context) { return Reset(context, name); });
}

}  // namespace exampled::cli
