#include <sys/ioctl.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include <exampled/event_log.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "formats/events/event.h"
#include "formats/events/event_json.h"
#include "formats/events/event_reader.h"
#include "formats/events/event_scalars.h"
#include "formats/json/json_lines.h"
#include "formats/json/json_writer.h"

namespace exampled::cli {
namespace {

struct Options {
  std::string run;
  std::string path;
};

// A logger of JSON lines to a run. It opens the run at the step of the first line.
class LineLog {
 public:
  LineLog(const ClientOptions& options, std::string_view run) : options_(options), run_(run) {}

  Status Add(const JsonValue& line) {
    ASSIGN_OR_RETURN(const tf::Event event, EventFromJson(line));
    if (!log_) {
      ASSIGN_OR_RETURN(log_, EventLog::Open(options_, run_, event.step()));
    } else if (event.step() < step_) {
      RETURN_IF_ERROR(log_->Restart(event.step()));
    }
    step_ = event.step();
    return event.has_summary() ? log_->Add(event.SerializeAsString()) : OkStatus();
  }

 private:
  const ClientOptions& options_;
  std::string_view run_;
  std::optional<EventLog> log_;
  int64_t step_ = 0;
};

Status Log(Context& context, const Options& options) {
  // A trainer may take minutes to write its first line, so check the name and the daemon now.
  RETURN_IF_ERROR(CheckRunName(options.run));
  RETURN_IF_ERROR(context.Connect().status());
  ASSIGN_OR_RETURN(Input input, Input::Open("-"));
  ASSIGN_OR_RETURN(JsonLinesReader reader, JsonLinesReader::Open(std::move(input)));
  LineLog log(context.options, options.run);
  for (bool first = true; reader.Next(); first = false) {
    Status status = reader.document().problem;
    if (status.ok()) status = Annotate(log.Add(reader.document().value), reader.Location());
    if (status.ok()) continue;
    if (first) return status;
    return ErrorKind{status.code()}("{}.\nThe lines before it are logged.", Message(status));
  }
  return reader.status();
}

// A reader of the runs under a path. A bad file does not hide the others: it is reported, and the
// command fails only at the end.
class Runs {
 public:
  static StatusOr<Runs> Find(const std::string& path) {
    Runs runs;
    ASSIGN_OR_RETURN(runs.all_, FindRuns(path));
    if (runs.all_.empty()) {
      return NotFound("{} has no event files, whose names contain \"tfevents\"", Printable(path));
    }
    runs.one_file_ = runs.all_[0].files[0] == path;
    return runs;
  }

  const std::vector<EventRun>& all() const { return all_; }

  Status Read(const EventRun& run,
              absl::FunctionRef<Status(const tf::Event&, std::string_view file)> visit) {
    for (const std::string& file : run.files) {
      Status visited;
      const StatusOr<EventFileProblems> flaws =
          ReadEventFile(file, [&](const tf::Event& event) { return visited = visit(event, file); });
      RETURN_IF_ERROR(one_file_ ? flaws.status() : visited);
      // The file's writer has removed it to make room since it was listed.
      if (absl::IsNotFound(flaws.status())) continue;
      if (flaws.ok() && !flaws->unfinished.ok())
        Say(fmt::format("{}; it may still be being written", Message(flaws->unfinished)));
      const Status& problem = flaws.ok() ? flaws->damage : flaws.status();
      if (problem.ok()) continue;
      Say(Message(problem));
      ++bad_files_;
    }
    return OkStatus();
  }

  Status Finish(Output& out) const {
    RETURN_IF_ERROR(out.Flush());
    if (bad_files_ == 0) return OkStatus();
    return DataLoss("{} could not be read in full; the rest is shown", Plural(bad_files_, "file"));
  }

 private:
  std::vector<EventRun> all_;
  bool one_file_ = false;
  uint64_t bad_files_ = 0;
};

Status Show(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(Runs runs, Runs::Find(options.path));
  for (const EventRun& run : runs.all()) {
    RETURN_IF_ERROR(runs.Read(run, [&](const tf::Event& event, std::string_view /*file*/) {
      return context.PrintLine(EventToJson(run.name, event));
    }));
  }
  return runs.Finish(context.out);
}

// Prints a curve's points as elements of a JSON array, each preceded by "[" or ",".
Status PrintPoints(std::string_view run, std::string_view tag, const Curve& curve, bool first,
                   Output& out) {
  for (const CurvePoint& point : curve) {
    std::string text = std::exchange(first, false) ? "[" : ",";
    JsonWriter json(text);
    json.BeginObject().Key("run").String(run).Key("tag").String(tag).Key("step").Int(point.step);
    json.Key("wall_time").Double(point.wall_time).Key("value").Double(point.value).EndObject();
    RETURN_IF_ERROR(out.Write(text));
  }
  return OkStatus();
}

int TerminalColumns() {
  constexpr int kUsual = 80;
  constexpr int kMost = 120;
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return kUsual;
  return std::min<int>(size.ws_col, kMost);
}

Status PrintPlot(std::string_view run, std::string_view tag, const Curve& curve, bool first,
                 Output& out) {
  constexpr int kRows = 9;
  const auto gaps = std::count_if(curve.begin(), curve.end(), [](const CurvePoint& point) {
    return !std::isfinite(point.value);
  });
  return out.Write(fmt::format("{}{}{}: {:.6g} at step {} ({}{})\n{}", first ? "" : "\n",
                               run == "." ? "" : Printable(run) + "  ", Printable(tag),
                               curve.back().value, curve.back().step, Plural(curve.size(), "point"),
                               gaps == 0 ? "" : fmt::format(", {} not finite: ×", Commas(gaps)),
                               DrawCurve(curve, TerminalColumns(), kRows)));
}

Status Scalars(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(Runs runs, Runs::Find(options.path));
  const auto print = context.json ? PrintPoints : PrintPlot;
  bool first = true;
  for (const EventRun& run : runs.all()) {
    RunScalars scalars;
    RETURN_IF_ERROR(runs.Read(run, [&](const tf::Event& event, std::string_view file) {
      Status added = scalars.Add(event, file);
      if (added.ok()) return added;
      return ResourceExhausted("{} {}; `events show` prints any number",
                               Printable(run.name == "." ? options.path : run.name),
                               Message(added));
    }));
    for (const auto& [tag, curve] : scalars.curves())
      RETURN_IF_ERROR(print(run.name, tag, curve, std::exchange(first, false), context.out));
  }
  if (context.json) {
    RETURN_IF_ERROR(context.PrintLine(first ? "[]" : "]"));
  } else if (first) {
    Say(Printable(options.path) + " has no scalars; `events show` prints what it has");
  }
  return runs.Finish(context.out);
}

}  // namespace

void AddEvents(Command& root) {
  static Options options;
  const std::string path_help = "An event file, or a folder of runs";
  Command events = root.Subcommand("events", "Log and read TensorBoard's event files");
  events.Subcommand("log", "Add JSON lines from standard input to a run")
      .Argument("RUN", Text(options.run), "Its name, such as mnist/train")
      .Details(
          "A line has a \"step\", and any of \"scalars\", \"histograms\", \"text\" and "
          "\"wall_time\".\n"
          "The first line, and any whose step goes back, abandons what the run has from that step "
          "on.\n\n"
          "Example:\n  echo '{\"step\":1,\"scalars\":{\"loss\":0.5}}' | examplectl events log "
          "mnist")
      .Run([](Context& context) { return Log(context, options); });
  events.Subcommand("show", "Print each event as a JSON line")
      .Argument("PATH", Text(options.path), path_help)
      .Run([](Context& context) { return Show(context, options); });
  events.Subcommand("scalars", "Draw each curve, without the steps that were abandoned")
      .Argument("PATH", Text(options.path), path_help)
      .Json()
      .Run([](Context& context) { return Scalars(context, options); });
}

}  // namespace exampled::cli
