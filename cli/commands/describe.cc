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

std::string Sparkline(const JsonValue& histogram) {
  constexpr std::array kBars = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  uint64_t most = 1;
  for (const JsonValue& bin : histogram.items()) most = std::max(most, Count(bin["count"]));
  std::string line;
  for (const JsonValue& bin : histogram.items())
    line += kBars[(Count(bin["count"]) * 8 + most - 1) / most];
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

Status Run(Context& context, const Selection& selection) {
  ASSIGN_OR_RETURN(Client client, context.ConnectWithProgress("describing"));
  ASSIGN_OR_RETURN(const std::string text, client.Describe(context.collection, selection));
  ClearProgress();
  if (context.json) return context.PrintLine(text);
  ASSIGN_OR_RETURN(const JsonValue report, ParseJson(text));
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

}  // namespace

void AddDescribe(Command& root) {
  static Selection selection;
  Command command = root.Subcommand("describe", "Sum up each feature of a collection").Collection();
  AddSelection(command, selection);
  command.Json().Run([](Context& context) { return Run(context, selection); });
}

}  // namespace exampled::cli
