#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/table.h"

namespace exampled::cli {
namespace {

std::string ToJson(const std::vector<CollectionInfo>& collections) {
  std::string text;
  JsonWriter json(text);
  json.BeginArray();
  for (const CollectionInfo& collection : collections) {
    json.BeginObject().Key("name").String(collection.name);
    json.Key("records").Uint(collection.records).Key("bytes").Uint(collection.bytes);
    WriteTime(collection.oldest, json.Key("oldest"));
    WriteTime(collection.newest, json.Key("newest"));
    json.EndObject();
  }
  json.EndArray();
  return text;
}

Status Run(Context& context) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(const std::vector<CollectionInfo> collections, client.List());
  if (context.json) return context.PrintLine(ToJson(collections));
  Table table("lrrll");
  table.Add({"COLLECTION", "RECORDS", "SIZE", "OLDEST", "NEWEST"});
  for (const CollectionInfo& collection : collections) {
    table.Add({collection.name, Commas(collection.records), ByteSize(collection.bytes),
               LocalTime(collection.oldest), LocalTime(collection.newest)});
  }
  return table.Print(context.out);
}

}  // namespace

void AddList(Command& root) { root.Subcommand("list", "Show the collections").Json().Run(Run); }

}  // namespace exampled::cli
