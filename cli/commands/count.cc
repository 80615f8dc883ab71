#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/selection_options.h"
#include "cli/table.h"
#include "formats/example/example.h"
#include "formats/json/feature_json.h"

namespace exampled::cli {
namespace {

struct Options {
  Selection selection;
  Ordering ordering;
  CountLevel level = CountLevel::kLow;
  bool scan = false;
  std::string by;
};

// Writes the value as `read` would, or null for the records that lack the feature.
void WriteValue(const ValueCount& count, std::string_view key, JsonWriter& json) {
  const std::optional<FeatureView> feature = FindFeature(count.example, key);
  feature ? WriteFeatureJson(*feature, json) : static_cast<void>(json.Null());
}

Status CountBy(Context& context, Client& client, const Options& options) {
  ASSIGN_OR_RETURN(
      const std::vector<ValueCount> counts,
      client.CountBy(context.collection, options.by, options.selection, options.ordering));
  ClearProgress();
  std::string text;
  if (context.json) {
    JsonWriter json(text);
    json.BeginArray();
    for (const ValueCount& count : counts) {
      WriteValue(count, options.by, json.BeginObject().Key("value"));
      json.Key("records").Uint(count.records).EndObject();
    }
    json.EndArray();
    return context.PrintLine(text);
  }
  Table table("lr");
  table.Add({"VALUE", "RECORDS"});
  for (const ValueCount& count : counts) {
    text.clear();
    JsonWriter json(text);
    WriteValue(count, options.by, json);
    if (text.starts_with('[') && text != "[]") text = text.substr(1, text.size() - 2);
    table.Add({count.example.empty() ? "(missing)" : text, std::to_string(count.records)});
  }
  return table.Print(context.out);
}

Status Run(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(Client client, context.ConnectWithProgress("counting"));
  if (!options.by.empty()) return CountBy(context, client, options);
  ASSIGN_OR_RETURN(
      const int64_t count,
      client.Count(context.collection, options.selection,
                   options.scan ? CountLevel::kScan : options.level, options.ordering));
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
  AddOrdering(command, options.ordering);
  command
      .Option(
          "--level", "LEVEL", [](const std::string& name) { return SetLevel(name, options.level); },
          "low (the default) uses counters; moderate may read indexes")
      .Flag("--scan", options.scan, "Read the records if need be, and so always know")
      .Option("--by", "FEATURE", FeatureName(options.by),
              "Count the records of each value of this feature")
      .Json()
      .Details(
          "Prints a number, \"unknown\" (-2 in JSON) or \"infinite\" (-1). No cursor is changed.")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
