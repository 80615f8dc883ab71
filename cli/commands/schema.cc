#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/schema_file.h"
#include "cli/selection_options.h"

namespace exampled::cli {
namespace {

struct Options {
  std::string file;
  bool force = false;
  Selection selection;
};

Status Set(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(const std::string schema, ReadSchemaFile(options.file));
  ASSIGN_OR_RETURN(Client client, context.ConnectWithProgress("checking"));
  return client.SetSchema(context.collection, schema, options.force);
}

Status Show(Context& context) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(const std::string schema, client.GetSchema(context.collection));
  if (!schema.empty()) return context.out.Write(schema);
  return NotFound("there is no schema for collection {}; `schema infer` proposes one",
                  Quote(context.collection));
}

Status Infer(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(Client client, context.ConnectWithProgress("inferring"));
  ASSIGN_OR_RETURN(const std::string schema,
                   client.InferSchema(context.collection, options.selection));
  ClearProgress();
  return context.out.Write(schema);
}

Status Delete(Context& context) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  return client.DeleteSchema(context.collection);
}

}  // namespace

void AddSchema(Command& root) {
  static Options options;
  Command schema =
      root.Subcommand("schema", "Set, show or infer the features that records must have");
  schema.Subcommand("set", "Refuse appends that do not fit a schema")
      .Collection()
      .Argument("FILE", Text(options.file),
                "A tensorflow.ExampleParserConfiguration, text or binary")
      .Flag("--force", options.force, "Even if records that are already there do not fit")
      .Details("Example:\n  examplectl schema infer clicks | examplectl schema set clicks -")
      .Run([](Context& context) { return Set(context, options); });
  schema.Subcommand("show", "Print a collection's schema").Collection().Run(Show);
  Command infer = schema.Subcommand("infer", "Print a schema that the records fit").Collection();
  AddSelection(infer, options.selection);
  infer.Run([](Context& context) { return Infer(context, options); });
  schema.Subcommand("delete", "Take any valid example again").Collection().Run(Delete);
}

}  // namespace exampled::cli
