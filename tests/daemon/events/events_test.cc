#include "tests/support/events.h"

#include <filesystem>

#include <exampled/event_log.h>

#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"

namespace exampled {
namespace {

namespace fs = std::filesystem;

EventLog OpenLog(const TestDaemon& daemon, int64_t first_step) {
  return VALUE(EventLog::Open({.socket = daemon.socket()}, "mnist/train", first_step));
}

std::string RunFolder(const TestDaemon& daemon, const std::string& run = "mnist/train") {
  return daemon.state_dir() + "/events/" + run;
}

double Total(const Points& points) {
  double total = 0;
  for (const auto& point : points) total += point.second;
  return total;
}

}  // namespace

TEST_CASE("A trainer that resumes at an earlier step leaves one clean curve") {
  TestDaemon daemon;
  EventLog first = OpenLog(daemon, 1);
  for (int step = 1; step <= 5; ++step) REQUIRE_OK(first.Scalar(step, "loss", 9));
  daemon.Restart();
  EventLog second = OpenLog(daemon, 3);
  REQUIRE_OK(second.Scalar(3, "loss", 1));
  daemon.Restart();
  REQUIRE_OK(second.Scalar(4, "loss", 2));
  CHECK(PointsOf(EventsAt(RunFolder(daemon))) == Points{{1, 9}, {2, 9}, {3, 1}, {4, 2}});
}

TEST_CASE("An event log takes histograms and text and an event of 4 MiB") {
  const TestDaemon daemon;
  EventLog log = OpenLog(daemon, 0);
  REQUIRE_OK(log.Histogram(0, "weights", std::vector<float>{1, 2, 3}));
  REQUIRE_OK(log.Text(0, "note", "caf\xe9"));
  tf::Event graph;
  graph.set_graph_def(std::string(4 << 20, 'g'));
  REQUIRE_OK(log.Add(graph.SerializeAsString()));
  CHECK_ERROR(log.Add(std::string(5 << 20, 'g')), kInvalidArgument, "the limit is");
  CHECK_ERROR(log.Add("junk"), kInvalidArgument, "not a serialized tensorflow.Event");
  CHECK_ERROR(log.Scalar(0, "\xff", 1), kInvalidArgument, "not a valid tag");

  const std::vector<tf::Event> events = EventsAt(RunFolder(daemon));
  REQUIRE(events.size() == 5);
  CHECK(events[1].session_log().status() == tf::SessionLog::START);
  CHECK(events[2].summary().value(0).histo().sum() == 6);
  CHECK(events[3].summary().value(0).tensor().string_val(0) == "caf\\xe9");
  CHECK(events[4].graph_def().size() == 4 << 20);
}

TEST_CASE("An event that the disk refuses is reported and leaves no part behind") {
  const TestDaemon daemon;
  EventLog log = OpenLog(daemon, 1);
  REQUIRE_OK(log.Scalar(1, "loss", 1));
  const std::string file = EventFilesAt(RunFolder(daemon))[0];
  const uint64_t size = fs::file_size(file);
  daemon.LimitFileSize(100'000);
  for (int attempt = 0; attempt < 2; ++attempt) {
    const Status status = log.Text(2, "note", std::string(200'000, 'x'));
    CHECK_THAT(std::string(Message(status)), Contains("File too large"));
  }
  CHECK(EventFilesAt(RunFolder(daemon)).size() == 1);
  CHECK(fs::file_size(file) == size);
  REQUIRE_OK(log.Scalar(2, "loss", 2));
  CHECK(PointsOf(EventsAt(RunFolder(daemon))) == Points{{1, 1}, {2, 2}});
}

TEST_CASE("An idle daemon records no activity") {
  TestDaemon daemon;
  daemon.Out({"status"});
  daemon.Out({"list"});
  CHECK(daemon.Stop().status == 0);
  CHECK(!fs::exists(RunFolder(daemon, "exampled")));
}

TEST_CASE("The daemon records its activity unasked and at rising steps across restarts") {
  TestDaemon daemon;
  const std::string folder = RunFolder(daemon, "exampled");
  daemon.Fill("clicks", 0, 10);
  WaitUntil(
      [&] { return fs::exists(folder) && !fs::is_empty(folder) && !EventsAt(folder).empty(); });
  CHECK(daemon.Stop().status == 0);
  const Points before = PointsOf(EventsAt(folder), "activity/records_stored");
  CHECK(Total(before) == 10);

  daemon.Start();
  daemon.Fill("clicks", 10, 15);
  daemon.Out({"read", "clicks", "--cursor", "trainer", "--limit", "4", "--commit"});
  CHECK(daemon.Stop().status == 0);
  const std::vector<tf::Event> events = EventsAt(folder);
  const Points stored = PointsOf(events, "activity/records_stored");
  CHECK(Total(stored) == 15);
  for (size_t i = 0; i < stored.size(); ++i) CHECK(stored[i].first == static_cast<int64_t>(i + 1));
  const Points lag = PointsOf(events, "lag/clicks/trainer");
  REQUIRE(!lag.empty());
  CHECK(lag.back().second == 11);
}

TEST_CASE("Events and their file's name are synced before the reply") {
  SKIP_IN_BUILD(kSanitized, "LeakSanitizer does not work under a tracer");
  TestDaemon daemon;
  daemon.Stop();
  const std::string trace = daemon.scratch.Path("trace");
  daemon.Start({"strace", "-Dfy", "-o", trace, "-e", "trace=fsync,fdatasync"});
  const auto syncs = [&](std::string_view of) {
    return std::ranges::count_if(Lines(ReadFile(trace)), [&](const std::string& line) {
      return line.find(of) != std::string::npos;
    });
  };
  RawClient client(daemon.socket());
  for (int step = 1; step <= 3; ++step) {
    const std::string event = fmt::format(R"(\020\{:03o}\052\000)", step);
    REQUIRE(client.Call("id: 1 log_events { run: 'a/b' events: '" + event + "' }").has_done());
    CHECK(syncs("/events/a/b/events.out") == step);
  }
  for (const char* folder : {"/events>", "/events/a>", "/events/a/b>"}) CHECK(syncs(folder) >= 1);
}

}  // namespace exampled
