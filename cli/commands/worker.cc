#include <algorithm>

#include <fmt/ranges.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/ingest.h"
#include "cli/table.h"
#include "client/cpp/messages.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::cli {
namespace {

std::string ToJson(const wire::WorkerList& list) {
  std::string text;
  JsonWriter json(text);
  const auto text_or_null = [&json](std::string_view key, const std::string& value) {
    value.empty() ? json.Key(key).Null() : json.Key(key).String(value);
  };
  const auto names = [&json](std::string_view key, const auto& values) {
    json.Key(key).BeginArray();
    for (const std::string& value : values) json.String(value);
    json.EndArray();
  };
  json.BeginArray();
  for (const wire::WorkerInfo& worker : list.workers()) {
    json.BeginObject().Key("name").String(worker.name());
    json.Key("collection").String(worker.collection()).Key("running").Bool(worker.running());
    WriteTime(TimeFromWire(worker.finished_unix_ms()), json.Key("finished"));
    json.Key("stored").Uint(worker.counts().stored());
    json.Key("duplicates").Uint(worker.counts().duplicates());
    text_or_null("error", worker.error());
    WriteTime(TimeFromWire(worker.next_unix_ms()), json.Key("next"));
    text_or_null("waiting_for", worker.waiting_for());
    names("enforced", worker.enforced());
    names("not_enforced", worker.not_enforced());
    json.EndObject();
  }
  json.EndArray();
  return text;
}

std::string Next(const wire::WorkerInfo& worker) {
  if (worker.running()) return "running";
  if (!worker.waiting_for().empty()) return "waits for " + worker.waiting_for();
  return worker.next_unix_ms() != 0 ? LocalTime(TimeFromWire(worker.next_unix_ms())) : "on request";
}

std::string Sandbox(const wire::WorkerInfo& worker) {
  if (worker.enforced().empty()) return worker.not_enforced().empty() ? "-" : "none";
  return worker.not_enforced().empty() ? "full" : "partial";
}

std::string Result(const wire::WorkerInfo& worker) {
  if (worker.finished_unix_ms() == 0) return "-";
  return worker.error().empty() ? "stored " + Plural(worker.counts().stored(), "record")
                                : "error: " + worker.error();
}

Status List(Context& context) {
  wire::Request request;
  request.mutable_list_workers();
  ASSIGN_OR_RETURN(const wire::Reply reply, context.Call(request));
  if (context.json) return context.PrintLine(ToJson(reply.workers()));
  Table table("llllll");
  table.Add({"WORKER", "COLLECTION", "SANDBOX", "NEXT RUN", "LAST RUN", "RESULT"});
  std::string notes;
  for (const wire::WorkerInfo& worker : reply.workers().workers()) {
    table.Add({worker.name(), worker.collection(), Sandbox(worker), Next(worker),
               LocalTime(TimeFromWire(worker.finished_unix_ms())), Result(worker)});
    if (worker.enforced().empty() || worker.not_enforced().empty()) continue;
    notes +=
        fmt::format("{}: enforced: {}; NOT enforced: {}\n", worker.name(),
                    fmt::join(worker.enforced(), ", "), fmt::join(worker.not_enforced(), ", "));
    if (std::ranges::count(worker.not_enforced(), "read_files") != 0)
      notes += worker.name() + ": it can read every file that the daemon can, the store included\n";
  }
  RETURN_IF_ERROR(table.Print(context.out));
  return context.out.Write(notes.empty() ? "" : "\n" + notes);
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
  worker.Subcommand("list", "Show each worker's sandbox, last result and next run")
      .Json()
      .Run(List);
  worker.Subcommand("run", "Run a worker now, whatever its schedule and conditions")
      .Argument("NAME", Text(name), "The worker's name")
      .Json()
      .Run([](Context& context) { return Run(context, name); });
  worker.Subcommand("reset", "Forget a worker's last token, so that it starts from the beginning")
      .Argument("NAME", Text(name), "The worker's name")
      .Run([](Context& context) { return Reset(context, name); });
}

}  // namespace exampled::cli
