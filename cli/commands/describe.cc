#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/selection_options.h"
#include "cli/table.h"
#include "formats/json/json.h"

namespace exampled::cli {
namespace {

constexpr size_t kValuesShown = 3;
constexpr size_t kLongestValueShown = 24;

uint64_t Count(const JsonValue& number) { return number.AsInt().value_or(0); }

std::string Short(const JsonValue& number) {
  return number.is_whole() ? number.text() : fmt::format("{:.6g}", number.AsDouble().value_or(0));
}

// Formats a minimum and a maximum as "1..40", or as "3" if they are equal.
std::string Span(const JsonValue& range) {
  const std::string low = Short(range["min"]);
  return range["min"].text() == range["max"].text() ? low : low + ".." + Short(range["max"]);
}

std::string Share(uint64_t part, uint64_t whole) {
  if (part == whole) return "100%";
  if (part == 0) return "0%";
  // Neither "100%" nor "0%" may be the result of rounding.
  const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  return percent < 0.1 ? "<0.1%" : fmt::format("{:.1f}%", std::min(percent, 99.9));
}

std::string Kinds(const JsonValue& feature) {
  const JsonValue& kinds = feature["kinds"];
  std::string text;
  for (const JsonValue& kind : kinds.items()) {
    text += (text.empty() ? "" : ", ") + kind.key();
    if (kinds.size() > 1) text += " " + Share(Count(kind), Count(feature["present"]));
  }
  return text;
}

// Draws the histogram from this member of each bin.
std::string Sparkline(const JsonValue& histogram, std::string_view member = "count") {
  constexpr std::array kBars = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  uint64_t most = 1;
  for (const JsonValue& bin : histogram.items()) most = std::max(most, Count(bin[member]));
  std::string line;
  for (const JsonValue& bin : histogram.items())
    line += kBars[(Count(bin[member]) * 8 + most - 1) / most];
  return line;
}

std::string NumberValues(const JsonValue& numbers) {
  std::string text =
      Count(numbers["count"]) == 0 ? "" : Span(numbers) + ", mean " + Short(numbers["mean"]);
  for (const auto& [key, name] : {std::pair("nans", "NaN"), std::pair("infinities", "infinite")}) {
    const uint64_t count = Count(numbers[key]);
    if (count != 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", Commas(count), name);
  }
  return text;
}

std::string BytesValues(const JsonValue& bytes) {
  std::string text;
  const std::vector<JsonValue>& commonest = bytes["commonest"].items();
  for (size_t i = 0; i < std::min(commonest.size(), kValuesShown); ++i) {
    const JsonValue& common = commonest[i];
    if (!common["value"].is_string()) break;
    const bool exact = Count(common["at_least"]) == Count(common["at_most"]);
    text += fmt::format("\"{:.{}}{}\" {}{}, ", common["value"].text(), kLongestValueShown,
                        Count(common["size"]) > kLongestValueShown ? "..." : "",
                        exact ? "" : "at least ",
                        Share(Count(common["at_least"]), Count(bytes["count"])));
  }
  if (!bytes["distinct"].is_null()) text += Commas(Count(bytes["distinct"])) + " distinct, ";
  return text + Span(bytes["sizes"]) + " bytes";
}

// Summarizes a feature's values, as in "1..2, mean 1.5". If the feature has several kinds, each
// kind's summary follows the kind's name.
std::string Values(const JsonValue& feature) {
  std::string text;
  for (const JsonValue& kind : feature["kinds"].items()) {
    const JsonValue& values = feature[kind.key()];
    if (values.is_null()) continue;
    if (!text.empty()) text += "; ";
    if (feature["kinds"].size() > 1) text += kind.key() + ": ";
    text += kind.key() == "bytes" ? BytesValues(values) : NumberValues(values);
  }
  return text;
}

// Says what the bins of a comparison's histogram hold, as in `0..9` or `"a", "b", other strings`.
std::string BinNames(const JsonValue& histogram) {
  std::string text;
  const std::vector<JsonValue>& bins = histogram.items();
  for (size_t i = 0; i < bins.size(); ++i) {
    text += text.empty() ? "" : ", ";
    if (const JsonValue& value = bins[i]["value"]; !value.is_null()) {
      text +=
          value.is_string() ? fmt::format("\"{:.{}}\"", value.text(), kLongestValueShown) : "bytes";
    } else if (bins[i]["low"].is_null()) {
      text += bins[i]["rest"].text();
    } else {
      text += Short(bins[i]["low"]);
      while (i + 1 < bins.size() && !bins[i + 1]["low"].is_null()) ++i;
      text += ".." + Short(bins[i]["high"]);
    }
  }
  return text;
}

Status PrintComparison(Context& context, const JsonValue& report) {
  const uint64_t records = Count(report["records"]);
  const uint64_t baseline = Count(report["baseline_records"]);
  RETURN_IF_ERROR(context.PrintLine(
      fmt::format("{}, against a baseline of {}\n", Plural(records, "record"), Commas(baseline))));
  Table table("lrlrll");
  table.Add({"FEATURE", "DRIFT", "", "PRESENT", "HISTOGRAM", "BINS"});
  for (const JsonValue& feature : report["features"].items()) {
    const JsonValue& histogram = feature["histogram"];
    table.Add({feature["name"].text(),
               fmt::format("{:.3f}", feature["drift"].AsDouble().value_or(0)), "selected",
               Share(Count(feature["present"]), records), Sparkline(histogram),
               BinNames(histogram)});
    table.Add({"", "", "baseline", Share(Count(feature["baseline_present"]), baseline),
               Sparkline(histogram, "baseline"), ""});
  }
  return table.Print(context.out, true);
}

Status PrintDescription(Context& context, const JsonValue& report) {
  const uint64_t records = Count(report["records"]);
  if (records == 0) return context.PrintLine("no records");
  RETURN_IF_ERROR(context.PrintLine(
      fmt::format("{} of {} bytes\n", Plural(records, "record"), Span(report["sizes"]))));

  const bool terminal = ::isatty(STDOUT_FILENO) != 0;
  Table table(terminal ? "llrrll" : "llrrl");
  const auto add = [&](std::vector<std::string> cells) {
    if (!terminal) cells.erase(cells.begin() + 4);
    table.Add(std::move(cells));
  };
  add({"FEATURE", "KIND", "PRESENT", "LENGTH", "HISTOGRAM", "VALUES"});
  // A feature of several kinds gets no histogram, because that of one kind would be mistaken for
  // that of all its values.
  const auto histogram = [](const JsonValue& feature) {
    return feature["kinds"].size() == 1 ? Sparkline(feature[feature["kind"].text()]["histogram"])
                                        : "";
  };
  for (const JsonValue& feature : report["features"].items()) {
    add({feature.key(), Kinds(feature), Share(Count(feature["present"]), records),
         Span(feature["lengths"]), histogram(feature), Values(feature)});
  }
  for (const JsonValue& list : report["feature_lists"].items()) {
    const JsonValue& step = list["step"];
    add({list.key(), Kinds(step), Share(Count(list["present"]), records),
         fmt::format("{} steps of {}", Span(list["steps"]), Span(step["lengths"])), histogram(step),
         Values(step)});
  }
  if (const uint64_t omitted = Count(report["with_omitted_features"]); omitted != 0) {
    Say(Plural(omitted, "record") + " had further features; there are too many to describe");
  }
  return table.Print(context.out, true);
}

struct Options {
  Selection selection;
  bool compare = false;
  Selection baseline;
};

Status Run(Context& context, const Options& options) {
  const Selection& baseline = options.baseline;
  if (!options.compare && (baseline.since || baseline.until || !baseline.where.empty()))
    return context.UsageError("a baseline needs --compare");
  ASSIGN_OR_RETURN(Client client, context.ConnectWithProgress("describing"));
  ASSIGN_OR_RETURN(const std::string text,
                   options.compare ? client.Compare(context.collection, options.selection, baseline)
                                   : client.Describe(context.collection, options.selection));
  ClearProgress();
  if (context.json) return context.PrintLine(text);
  ASSIGN_OR_RETURN(const JsonValue report, ParseJson(text));
  return options.compare ? PrintComparison(context, report) : PrintDescription(context, report);
}

}  // namespace

void AddDescribe(Command& root) {
  static Options options;
  Command command = root.Subcommand("describe", "Sum up each feature of a collection").Collection();
  AddSelection(command, options.selection);
  command.Flag(
      "--compare", options.compare,
      "Rank the features by their drift from a baseline, which is by default every record");
  AddFilterOptions(command, options.baseline, "baseline");
  command.Json()
      .Details("Example:\n  examplectl describe clicks --since 1d --compare --baseline-since 30d")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
