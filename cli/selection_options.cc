#include "cli/selection_options.h"

#include <limits>

#include <absl/strings/escaping.h>
#include <absl/time/time.h>

#include "base/names.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/table.h"
#include "formats/filter/filter.h"

namespace exampled::cli {
namespace {

Parser MomentParser(std::optional<Moment>& to) {
  return [&to](const std::string& text) {
    if (const auto age = ParseDuration(text); age.ok()) {
      to = *age;
      return OkStatus();
    }
    std::string spaced = text;
    if (spaced.size() > 10 && spaced[10] == 'T') spaced[10] = ' ';
    for (const char* format : {"%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%E*S",
                               "%Y-%m-%d %H:%M%Ez", "%Y-%m-%d %H:%M:%E*S%Ez"}) {
      absl::Time time;
      // The year must have four digits, because a date such as 01-02-26 is ambiguous.
      if (text.find('-') != 4 ||
          !absl::ParseTime(format, spaced, absl::LocalTimeZone(), &time, nullptr)) {
        continue;
      }
      to = std::chrono::floor<std::chrono::milliseconds>(absl::ToChronoTime(time));
      return OkStatus();
    }
    return InvalidArgument(
        "must be an age such as 30d, or a time such as 2026-03-01 or 2026-03-01T14:05:00Z, not {}",
        Quote(text));
  };
}

// An empty token most likely came from a missing file, so it is an error. It must not silently
// restart the read from the beginning.
Status SetAfter(std::string token, Selection& selection) {
  if (token.empty())
    return InvalidArgument("must not be empty; leave it out to read from the start");
  if (!selection.after.empty()) return InvalidArgument("cannot be given beside another token");
  selection.after = std::move(token);
  return OkStatus();
}

Status SetShard(std::string_view text, Selection& selection) {
  const size_t slash = text.find('/');
  if (slash != std::string_view::npos) {
    const auto count = ParseWholeNumber(text.substr(slash + 1), 1, kMaxShards);
    const auto index = ParseWholeNumber(text.substr(0, slash), 0, count.value_or(1) - 1);
    if (count.ok() && index.ok()) {
      selection.shard = {static_cast<uint32_t>(*index), static_cast<uint32_t>(*count)};
      return OkStatus();
    }
  }
  return InvalidArgument("must be I/N, with I from 0 to N-1 and N at most {}, not {}",
                         Commas(kMaxShards), Quote(text));
}

Status SetEpochs(const std::string& text, Selection& selection) {
  const auto epochs = ParseWholeNumber(text, 1, std::numeric_limits<uint32_t>::max());
  if (!epochs.ok() && text != "forever") {
    return InvalidArgument("must be a number from 1 up, or \"forever\", not {}", Quote(text));
  }
  selection.epochs = epochs.value_or(kForever);
  return OkStatus();
}

Status AddWeight(const std::string& text, Ordering& ordering) {
  const size_t equals = text.rfind('=');
  double weight = 0;
  if (equals == std::string::npos || !Decimal(weight)(text.substr(equals + 1)).ok())
    return InvalidArgument("must be a value and its weight, such as cat=2.5, not {}", Quote(text));
  if (ordering.weights.emplace(text.substr(0, equals), weight).second) return OkStatus();
  return InvalidArgument("is given twice for {}", Quote(text.substr(0, equals)));
}

std::string DescribeMoment(const Moment& moment) {
  if (const Time* time = std::get_if<Time>(&moment)) return "'" + LocalTime(*time) + "'";
  return FormatDuration(std::get<std::chrono::milliseconds>(moment));
}

}  // namespace

void AddSelection(Command& command, Selection& selection) {
  command.Option(
      "--after", "TOKEN", [&](const std::string& token) { return SetAfter(token, selection); },
      "Resume right after this token, in the order of the read that gave it");
  command.Option(
      "--after-b64", "BASE64",
      [&](const std::string& text) {
        std::string token;
        if (!absl::Base64Unescape(text, &token)) return InvalidArgument("is not base64");
        return SetAfter(std::move(token), selection);
      },
      "The same, for a token that is not text");
  command.Option(
      "--cursor", "NAME",
      [&](const std::string& name) { return CheckName("cursor", selection.cursor = name); },
      "Start where this cursor was last committed; it remembers its options");
  command.Flag("--follow", selection.follow, "Wait for more records instead of ending");
  command.Option("--shuffle", "SEED", Number(selection.shuffle), "Shuffle the whole range");
  command.Option(
      "--epochs", "N", [&](const std::string& text) { return SetEpochs(text, selection); },
      "Passes over the range: a number, or \"forever\"");
  command.Flag("--replay", selection.replay,
               "After the end of a range, take the whole window again, not just what is new");
  command.Option(
      "--shard", "I/N", [&](const std::string& text) { return SetShard(text, selection); },
      "Every Nth position of the order, from the Ith; I counts from 0");
  AddFilterOptions(command, selection);
}

void AddFilterOptions(Command& command, Selection& selection, const std::string& prefix) {
  const auto add = [&](const std::string& name, const std::string& value_name, const Parser& parser,
                       const std::string& help) {
    if (prefix.empty()) return command.Option("--" + name, value_name, parser, help);
    return command.Option("--" + prefix + "-" + name, value_name, parser,
                          fmt::format("Like --{}, for the {}", name, prefix));
  };
  add("since", "TIME", MomentParser(selection.since),
      "Records that arrived from then on: an age (30d) or a date (2026-03-01)");
  add("until", "TIME", MomentParser(selection.until), "Records that arrived before then");
  add(
      "where", "FILTER",
      [&](const std::string& text) {
        selection.where = text;
        return Annotate(Filter::Parse(text).status(), "is not a filter");
      },
      "Such as 'label in (1, 3) and has(image) and bucket(user, 100) < 90'");
}

void AddOrdering(Command& command, Ordering& ordering) {
  const auto window = [&ordering]() -> Window& {
    return ordering.window ? *ordering.window : ordering.window.emplace();
  };
  const auto count = [window](uint32_t Window::*field, uint32_t most) -> Parser {
    return [=](const std::string& text) -> Status {
      ASSIGN_OR_RETURN(window().*field, ParseWholeNumber(text, 1, most));
      return OkStatus();
    };
  };
  command.Option("--balance", "FEATURE", FeatureName(ordering.balance),
                 "Take each value of this feature in turn");
  command.RepeatedOption(
      "--weight", "VALUE=N", [&](const std::string& text) { return AddWeight(text, ordering); },
      "Give a value N times the turns of the others; 0 leaves it out");
  command.Option("--window", "N", count(&Window::length, kMaxWindowLength),
                 "Deliver windows of N consecutive records");
  command.Option("--stride", "N", count(&Window::stride, UINT32_MAX),
                 "Start a window at every Nth record. Default: the window's length");
  command.Option(
      "--within", "FEATURE",
      [window](const std::string& name) { return FeatureName(window().within)(name); },
      "Keep each window to the records of one value, such as one recording");
  command.Option(
      "--rehearse", "SHARE",
      [&](const std::string& text) { return Decimal(ordering.rehearse.emplace())(text); },
      "Mix the range with earlier records, which are this share of all, such as 0.5");
}

std::string DescribeOptions(const Selection& selection, const Ordering& ordering) {
  std::string text;
  if (selection.shuffle) text += fmt::format(" --shuffle {}", *selection.shuffle);
  if (selection.epochs) {
    text += " --epochs " +
            (selection.epochs == kForever ? "forever" : std::to_string(*selection.epochs));
  }
  if (selection.since) text += " --since " + DescribeMoment(*selection.since);
  if (selection.until) text += " --until " + DescribeMoment(*selection.until);
  if (selection.replay) text += " --replay";
  if (!selection.where.empty()) text += " --where '" + selection.where + "'";
  if (!ordering.balance.empty()) text += " --balance " + ordering.balance;
  for (const auto& [value, weight] : ordering.weights)
    text += fmt::format(" --weight {}={}", value, weight);
  if (const auto& window = ordering.window) {
    text += fmt::format(" --window {}", window->length);
    if (window->stride != 0) text += fmt::format(" --stride {}", window->stride);
    if (!window->within.empty()) text += " --within " + window->within;
  }
  if (ordering.rehearse) text += fmt::format(" --rehearse {}", *ordering.rehearse);
  return text.erase(0, 1);
}

}  // namespace exampled::cli
