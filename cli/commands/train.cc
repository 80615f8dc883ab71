#include "base/names.h"
#include "base/units.h"
#include "cli/commands/commands.h"
#include "cli/train/scheduler.h"

namespace exampled::cli {
namespace {

// Returns a parser that stores in `to` what `parse` makes of the text.
template <typename T, typename Parse>
Parser Parsed(T& to, Parse parse) {
  return [&to, parse](const std::string& text) -> Status {
    ASSIGN_OR_RETURN(to, parse(text));
    return OkStatus();
  };
}

template <typename T>
Parser UpTo(T& to, uint64_t most) {
  return Parsed(to, [most](const std::string& text) { return ParseWholeNumber(text, 0, most); });
}

Status Train(Context& context, const TrainOptions& options) {
  if (options.cursor.empty()) return context.UsageError("--cursor is required");
  RETURN_IF_ERROR(CheckName("cursor", options.cursor));
  ASSIGN_OR_RETURN(context.exit_status, ScheduleTraining(context, options));
  return OkStatus();
}

}  // namespace

void AddTrain(Command& root) {
  static TrainOptions options;
  Conditions& conditions = options.conditions;
  root.Subcommand("train", "Run a trainer whenever the device can, and there is enough to learn")
      .Collection()
      .Option("--cursor", "NAME", Text(options.cursor), "The cursor that COMMAND commits")
      .Option("--min-new", "N", UpTo(options.min_new, INT64_MAX),
              "Start once the cursor has N records to read. Default: 1")
      .Flag("--on-mains", conditions.on_mains, "Run only on mains power")
      .Option("--min-battery", "N", UpTo(conditions.min_battery_percent, 100),
              "Run only with N percent of battery or more")
      .Option("--max-temperature", "N", UpTo(conditions.max_temperature_celsius, 150),
              "Run only at N degrees Celsius or less")
      .Option("--between", "FROM-TO", Parsed(options.window, DailyWindow::Parse),
              "Run only in this part of the day, such as 01:00-06:00, in local time")
      .Option("--grace", "TIME", Parsed(options.grace, ParseDuration),
              "How long COMMAND has between SIGTERM and SIGKILL. Default: 30s")
      .Flag("--once", options.once, "Exit with COMMAND's status once it has ended by itself")
      .Arguments("COMMAND", options.command, "The trainer and its arguments, after --")
      .Details(
          "When a condition fails, COMMAND gets SIGTERM, and is started again once all hold. It "
          "should commit the cursor as it goes, and resume from there.")
      .Run([](Context& context) { return Train(context, options); });
}

}  // namespace exampled::cli
