#include "tests/support/events.h"

#include <map>

#include "formats/json/json.h"
#include "tests/support/daemon.h"

namespace exampled {
namespace {

using Counts = std::map<std::string, int64_t>;

// Runs an `events` command where it cannot find a daemon.
Outcome Offline(const std::string& command, const std::string& path, bool json = false) {
  const Scratch scratch;
  std::vector<std::string> arguments{"examplectl", "events", command, path};
  if (json) arguments.emplace_back("--json");
  return Run(arguments, "", {"EXAMPLED_SOCKET=" + scratch.Path("none")});
}

std::string LossLine(int step, int loss) {
  return fmt::format("{{\"step\":{},\"scalars\":{{\"loss\":{}}}}}\n", step, loss);
}

Counts CountsOf(const JsonValue& object) {
  Counts counts;
  for (const JsonValue& count : object.items()) counts[count.key()] = count.AsInt().value_or(-1);
  return counts;
}

void CheckShown(const std::string& path, const JsonValue& expected) {
  const Outcome shown = Offline("show", path);
  CHECK(shown.status == 0);
  CHECK(std::ssize(Lines(shown.out)) == expected["events"].AsInt());
  Counts kinds;
  Counts values;
  for (const std::string& line : Lines(shown.out)) {
    const JsonValue event = VALUE(ParseJson(line));
    ++kinds[event[3].key()];  // The kind follows the run, the time and the step.
    for (const JsonValue& value : event["summary"]["value"].items())
      ++values[value.items().back().key()];
  }
  CHECK(kinds == CountsOf(expected["what"]));
  CHECK(values == CountsOf(expected["summary_values"]));
}

void CheckScalars(const std::string& path, const JsonValue& expected) {
  const JsonValue points = VALUE(ParseJson(Offline("scalars", path, true).out));
  std::map<std::string, std::vector<const JsonValue*>> curves;
  for (const JsonValue& point : points.items()) curves[point["tag"].text()].push_back(&point);
  CHECK(curves.size() == expected.size());
  for (const JsonValue& summary : expected.items()) {
    const auto& curve = curves[summary.key()];
    REQUIRE(std::ssize(curve) == summary["count"].AsInt());
    CHECK((*curve.back())["step"].AsInt() == summary["last_step"].AsInt());
    CHECK((*curve.back())["value"].AsDouble() == summary["last_value"].AsDouble());
  }
}

}  // namespace

TEST_CASE("Real event files read as TensorFlow reads them") {
  SKIP_UNLESS(!SharedPath("").empty(), "the corpus is not here");
  const JsonValue expected = VALUE(ParseJson(ReadFile(SharedPath("corpus/expected.json"))));
  int files = 0;
  for (const JsonValue& file : expected.items()) {
    if (!file.key().starts_with("events/")) continue;
    INFO(file.key());
    CheckShown(SharedPath("corpus/" + file.key()), file);
    CheckScalars(SharedPath("corpus/" + file.key()), file["scalars"]);
    ++files;
  }
  CHECK(files >= 6);
}

TEST_CASE("Logging lines abandons later steps at the start and when the step goes back") {
  const TestDaemon daemon;
  const std::string events = daemon.state_dir() + "/events";
  daemon.Out({"events", "log", "a/b"}, LossLine(1, 9) + LossLine(2, 9) + LossLine(3, 9));
  daemon.Out({"events", "log", "a/b"}, LossLine(2, 5) + LossLine(3, 5) + LossLine(4, 5) +
                                           LossLine(3, 1) + R"({"step":3,"scalars":{"rate":2}})");
  CHECK(PointsOf(EventsAt(events)) == Points{{1, 9}, {2, 5}, {3, 1}});

  daemon.Out({"events", "log", "a/b"}, R"({"step":1,"wall_time":7,"scalars":{"loss":0.5}})");
  // The curve of the rate would vanish, so it stays until it is logged to again.
  CHECK_THAT(Offline("scalars", events, true).out,
             StartsWith(R"([{"run":"a/b","tag":"loss","step":1,"wall_time":7.0,"value":0.5},)"
                        R"({"run":"a/b","tag":"rate","step":3,)"));
  CHECK_THAT(Offline("scalars", events).out,
             Contains("a/b  loss: 0.5 at step 1 (1 point)\n") && Contains("0.5 ┤"));
}

TEST_CASE("A logged line is in the event file before the input ends") {
  const TestDaemon daemon;
  Process log({"examplectl", "events", "log", "live"}, daemon.environment());
  log.Write(LossLine(1, 3));
  WaitUntil([&] {
    return Offline("show", daemon.state_dir() + "/events").out.find("loss") != std::string::npos;
  });
  CHECK(log.Running());
  CHECK(log.Wait().status == 0);
}

TEST_CASE("Logging stops at a bad line and names it") {
  const TestDaemon daemon;
  const Outcome outcome = daemon.Ctl({"events", "log", "run"},
                                     LossLine(1, 1) + "{\"step\":2,\"loss\":1}\n" + LossLine(3, 3));
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("line 2") && Contains("The lines before it are logged"));
  CHECK(PointsOf(EventsAt(daemon.state_dir() + "/events")) == Points{{1, 1}});
  CHECK_THAT(daemon.Ctl({"events", "log", "../run"}).err, Contains("not a valid run name"));
}

TEST_CASE("An unfinished event file is a notice and a damaged one is a failure") {
  const Scratch scratch;
  const std::string one = EventFileOf({LossEvent(1, 1)});
  scratch.Write("run/a.tfevents", one + one.substr(0, 20));
  Outcome outcome = Offline("show", scratch.path());
  CHECK(outcome.status == 0);
  CHECK(Lines(outcome.out).size() == 1);
  CHECK_THAT(outcome.err, Contains("may still be being written"));

  scratch.Write("run/b.tfevents", one + std::string(40, '\0'));
  scratch.Write("run/c.tfevents", one);
  outcome = Offline("scalars", scratch.path(), true);
  CHECK(outcome.status == 1);
  CHECK(VALUE(ParseJson(outcome.out)).size() == 3);
  CHECK_THAT(outcome.err, Contains("b.tfevents: record 1") && Contains("1 file could not be read"));
}

TEST_CASE("A path without events or scalars says so") {
  const Scratch scratch;
  CHECK_THAT(Offline("show", scratch.path()).err, Contains("has no event files"));
  CHECK_THAT(Offline("show", scratch.Path("missing")).err, Contains("No such file"));
  const std::string file = scratch.Write("start", EventFileOf({StartEvent(1)}));
  CHECK_THAT(Offline("scalars", file).err, Contains("has no scalars"));
  CHECK(Offline("scalars", file, true).out == "[]\n");
}

TEST_CASE("A tag or a run's name cannot control the terminal") {
  const Scratch scratch;
  tf::Event event = NewEvent(1);
  AddScalar("\x1b[2J", 1, event);
  scratch.Write("\x1b[1m/a.tfevents", EventFileOf({event}));
  for (const char* command : {"show", "scalars"})
    CHECK_THAT(Offline(command, scratch.path()).out, Contains("[2J") && !Contains("\x1b"));
}

TEST_CASE("A restart of one writer leaves the curves of a folder's other writers") {
  const TestDaemon daemon;
  const auto point = [](std::string_view tag, int64_t step) {
    tf::Event event = NewEvent(step);
    AddScalar(tag, 1, event);
    return event;
  };
  daemon.scratch.Write("run/events.out.tfevents.1.host",
                       EventFileOf({StartEvent(0), point("theirs", 1), point("theirs", 9)}));
  daemon.scratch.Write(
      "run/events.out.tfevents.2.exampled",
      EventFileOf({StartEvent(0), point("ours", 1), point("ours", 9), point("late", 7)}));
  daemon.scratch.Write("run/events.out.tfevents.3.exampled", EventFileOf({StartEvent(5)}));
  const std::string shown = daemon.Out({"events", "scalars", daemon.scratch.Path("run")});
  CHECK_THAT(shown, Contains("theirs: 1 at step 9 (2 points)") &&
                        Contains("ours: 1 at step 1 (1 point)") && Contains("late: 1 at step 7"));
}

}  // namespace exampled
