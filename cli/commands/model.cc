#include <set>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/record_output.h"
#include "cli/selection_options.h"
#include "cli/table.h"
#include "formats/example/example.h"
#include "formats/saved_model/saved_model.h"
#include "formats/tensor/schema_check.h"

namespace exampled::cli {
namespace {

struct Options {
  std::string path;
  std::string signature;
  Selection selection;
};

Status Inspect(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(const SavedModel model, LoadSavedModel(options.path));
  return context.json ? context.PrintLine(ModelJson(model)) : context.out.Write(ModelText(model));
}

StatusOr<Schema> SchemaOf(const Options& options) {
  ASSIGN_OR_RETURN(const SavedModel model, LoadSavedModel(options.path));
  ASSIGN_OR_RETURN(ProposedSchema proposed, ModelSchema(model, options.signature));
  for (const std::string& note : proposed.notes) Say(note);
  return std::move(proposed.schema);
}

Status PrintSchema(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(const Schema schema, SchemaOf(options));
  return context.out.Write(ToText(schema));
}

std::string ToJson(const FitReport& report) {
  std::string text;
  JsonWriter json(text);
  json.BeginObject()
      .Key("records")
      .Uint(report.examples)
      .Key("misfits")
      .Uint(report.misfit_examples);
  json.Key("problems").BeginArray();
  for (const FeatureMisfit& misfit : report.misfits) {
    json.BeginObject()
        .Key("feature")
        .String(misfit.key)
        .Key("problem")
        .String(MisfitName(misfit.misfit));
    json.Key("count").Uint(misfit.count).Key("expected").String(misfit.expected);
    json.Key("found").String(misfit.found).Key("token").Bytes(misfit.token).EndObject();
  }
  json.EndArray().EndObject();
  return text;
}

Status Print(Context& context, const FitReport& report) {
  if (context.json) return context.PrintLine(ToJson(report));
  if (report.misfits.empty())
    return context.PrintLine("the model can be fed with all " + Plural(report.examples, "record"));
  Table table("llrlll");
  table.Add({"FEATURE", "PROBLEM", "RECORDS", "EXPECTED", "FOUND", "AT TOKEN"});
  for (const FeatureMisfit& misfit : report.misfits) {
    table.Add({misfit.key, std::string(MisfitName(misfit.misfit)), Commas(misfit.count),
               misfit.expected, misfit.found, misfit.token});
  }
  return table.Print(context.out);
}

StatusOr<FitReport> Collect(Reader& reader, Schema schema) {
  std::set<std::string, std::less<>> unseen;
  for (const SchemaFeature& feature : schema.features) {
    if (!feature.fixed || feature.default_value || feature.allow_missing)
      unseen.insert(feature.key);
  }
  MisfitCollector collector(std::move(schema));
  Progress progress("checking", true);
  uint64_t records = 0;
  while (const auto batch = reader.NextBatch()) {
    for (const RecordView& record : *batch) {
      collector.Add(record.example.value_or(""), record.token);
      if (unseen.empty()) continue;
      const std::string_view example = record.example.value_or("");
      const auto note = [&](std::string_view key, const auto& /*values*/) {
        if (const auto found = unseen.find(key); found != unseen.end()) unseen.erase(found);
      };
      ForEachFeature(example, note);
      if (HasFeatureLists(example)) ForEachFeatureList(example, note);
    }
    records += batch->size();
    progress.Update(records, records, Total(reader));
  }
  RETURN_IF_ERROR(reader.status());
  for (const std::string& key : unseen)
    Say(fmt::format("no record has {}, which is optional for the model", Quote(key)));
  return collector.Result();
}

Status Check(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(Schema schema, SchemaOf(options));
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(Reader reader, client.Read(context.collection, options.selection));
  ASSIGN_OR_RETURN(const FitReport report, Collect(reader, std::move(schema)));
  if (report.examples == 0) Say("there are no records to check");
  RETURN_IF_ERROR(Print(context, report));
  if (report.misfits.empty()) return OkStatus();
  RETURN_IF_ERROR(context.out.Flush());
  return FailedPrecondition("{} of {} cannot feed the model", Commas(report.misfit_examples),
                            Plural(report.examples, "record"));
}

}  // namespace

void AddModel(Command& root) {
  static Options options;
  Command model = root.Subcommand("model", "Look into a SavedModel, and check data against it");
  const auto subcommand = [&model](const std::string& name, const std::string& summary) {
    Command command =
        model.Subcommand(name, summary)
            .Argument("PATH", Text(options.path), "The model's folder, or its saved_model.pb");
    if (name == "inspect") return command;
    return command.Option("--signature", "NAME", Text(options.signature),
                          "Default: serving_default, or the only one");
  };
  subcommand("inspect", "Show its tags, signatures and functions").Json().Run([](Context& context) {
    return Inspect(context, options);
  });
  subcommand("schema", "Print the schema of the examples that feed a signature")
      .Run([](Context& context) { return PrintSchema(context, options); });
  Command check =
      subcommand("check", "List what keeps a collection from feeding a signature").Collection();
  AddFilterOptions(check, options.selection);
  check.Json().Run([](Context& context) { return Check(context, options); });
}

}  // namespace exampled::cli
