#include "daemon/events/event_store.h"

#include <sys/stat.h>

#include <cmath>
#include <filesystem>

#include "exampled/proto/protocol.pb.h"
#include "tests/support/events.h"
#include "tests/support/files.h"

namespace exampled::daemon {
namespace {

namespace fs = std::filesystem;

struct Fixture {
  Status LogBytes(const std::vector<std::string>& events, const std::string& run = "run") {
    wire::LogEvents request;
    request.set_run(run);
    for (const std::string& event : events) request.add_events(event);
    return store.Log(settings, request);
  }
  Status Log(const tf::Event& event, const std::string& run = "run") {
    return LogBytes({event.SerializeAsString()}, run);
  }
  void Restart() { store = EventStore(); }

  std::vector<std::string> Files() const { return EventFilesAt(folder); }
  uint64_t Bytes() const {
    uint64_t bytes = 0;
    for (const std::string& file : Files()) bytes += fs::file_size(file);
    return bytes;
  }

  Scratch scratch;
  EventSettings settings{scratch.Path("events"), 1 << 20};
  std::string folder = scratch.Path("events/run");
  EventStore store;
};

unsigned ModeOf(const std::string& path) {
  return static_cast<unsigned>(fs::status(path).permissions());
}

}  // namespace

TEST_CASE_METHOD(Fixture, "Only a file's first event gives its version and its writer") {
  tf::Event version = NewEvent(0);
  version.set_file_version("brain.Event:1");
  tf::Event loss = LossEvent(1, 0.5);
  loss.clear_wall_time();
  loss.mutable_source_metadata()->set_writer("someone else");
  const std::string unknown_field = "\xfa\x07\x05later";
  REQUIRE_OK(LogBytes({version.SerializeAsString(), loss.SerializeAsString() + unknown_field}));

  const std::vector<tf::Event> events = EventsAt(folder);
  REQUIRE(events.size() == 2);
  CHECK(events[0].file_version() == "brain.Event:2");
  CHECK(events[0].source_metadata().writer().starts_with("exampled "));
  CHECK(!events[1].has_source_metadata());
  CHECK(events[1].wall_time() >= version.wall_time());
  CHECK(events[1].SerializeAsString().ends_with(unknown_field));
}

TEST_CASE_METHOD(Fixture, "A refused request for events leaves nothing on the disk") {
  const tf::Event good = LossEvent(1, 1);
  CHECK_ERROR(LogBytes({good.SerializeAsString(), "\xff"}), kInvalidArgument, "event 1 is not");
  CHECK_ERROR(Log(NewEvent(1)), kInvalidArgument, "holds no summary");
  CHECK_ERROR(LogBytes(std::vector<std::string>(16'385)), kInvalidArgument, "at most 16,384");
  CHECK_ERROR(Log(good, "../run"), kInvalidArgument, "not a valid run name");
  CHECK_ERROR(Log(good, "exampled"), kPermissionDenied, "own activity");
  CHECK_ERROR(Log(good, "exampled/mine"), kPermissionDenied, "own activity");
  tf::Event bad = good;
  bad.set_wall_time(NAN);
  CHECK_ERROR(Log(bad), kInvalidArgument, "not finite");
  bad = good;
  bad.set_graph_def(std::string(settings.max_run_bytes, 'g'));
  CHECK_ERROR(Log(bad, "a/b"), kInvalidArgument, "the limit for a whole run is 1,048,576");
  CHECK(fs::is_empty(settings.folder));
}

TEST_CASE_METHOD(Fixture, "A restart goes on in a whole event file but never after a torn record") {
  REQUIRE_OK(Log(LossEvent(1, 1)));
  Restart();
  REQUIRE_OK(Log(LossEvent(2, 2)));
  REQUIRE(Files().size() == 1);

  fs::resize_file(Files()[0], Bytes() - 3);
  const uint64_t torn = Bytes();
  if (GENERATE(true, false)) Restart();
  REQUIRE_OK(Log(LossEvent(3, 3)));
  CHECK(fs::file_size(Files()[0]) == torn);
  CHECK(PointsOf(EventsAt(folder)) == Points{{1, 1}, {3, 3}});
}

TEST_CASE_METHOD(Fixture, "Events that are sent again after a crash are written once") {
  const tf::Event event = LossEvent(1, 1);
  REQUIRE_OK(Log(event));
  Restart();
  REQUIRE_OK(Log(event));
  CHECK(PointsOf(EventsAt(folder)) == Points{{1, 1}});
}

TEST_CASE_METHOD(Fixture, "A new event file sorts after one from the future") {
  const std::string other =
      scratch.Write("events/run/events.out.tfevents.9000000000.zz", EventFileOf({LossEvent(1, 1)}));
  REQUIRE_OK(Log(LossEvent(2, 2)));
  CHECK(Files() == std::vector{other, folder + "/events.out.tfevents.9000000001.exampled"});
}

TEST_CASE_METHOD(Fixture, "A full run loses its oldest files and still resumes cleanly") {
  settings.max_run_bytes = 4096;
  REQUIRE_OK(Log(StartEvent(0)));
  for (int step = 0; step < 500; ++step) {
    if (step % 150 == 0) Restart();
    REQUIRE_OK(Log(LossEvent(step, 1)));
    REQUIRE(Bytes() <= settings.max_run_bytes);
  }
  CHECK(Bytes() >= settings.max_run_bytes * 7 / 8);
  REQUIRE_OK(Log(StartEvent(490)));
  REQUIRE_OK(Log(LossEvent(490, 2)));

  const Points points = PointsOf(EventsAt(folder));
  REQUIRE(points.size() > 20);
  Points expected;
  for (int64_t step = points[0].first; step <= 490; ++step)
    expected.emplace_back(step, step < 490 ? 1 : 2);
  CHECK(points[0].first > 0);
  CHECK(points == expected);
}

TEST_CASE_METHOD(Fixture, "Other programs' event files are never removed") {
  settings.max_run_bytes = 1024;
  const std::string other = scratch.Write("events/run/events.out.tfevents.1000000000.host", "");
  for (int step = 0; step < 100; ++step) REQUIRE_OK(Log(LossEvent(step, 1)));
  CHECK(Files()[0] == other);
}

TEST_CASE_METHOD(Fixture, "A run whose folder was removed starts afresh") {
  REQUIRE_OK(Log(LossEvent(1, 1)));
  fs::remove_all(settings.folder);
  REQUIRE_OK(Log(LossEvent(2, 2)));
  CHECK(EventsAt(folder)[0].has_file_version());
  CHECK(PointsOf(EventsAt(folder)) == Points{{2, 2}});
}

TEST_CASE_METHOD(Fixture, "Runs are limited in number and hold no descriptors") {
  const auto descriptors = [] {
    return std::distance(fs::directory_iterator("/proc/self/fd"), {});
  };
  const auto before = descriptors();
  const tf::Event event = LossEvent(1, 1);
  for (size_t i = 0; i < kMaxRuns; ++i) REQUIRE_OK(Log(event, fmt::format("sweep/{}", i)));
  CHECK(descriptors() == before);
  Restart();
  CHECK_ERROR(Log(event), kResourceExhausted, "remove some folders");
  REQUIRE_OK(Log(LossEvent(2, 2), "sweep/0"));
  tf::Event own = event;
  REQUIRE_OK(store.LogOwn(settings, own));
  fs::remove_all(settings.folder + "/sweep/1");
  REQUIRE_OK(Log(event));
}

TEST_CASE_METHOD(Fixture, "Event files are as readable as the events folder") {
  const auto modes = GENERATE(std::array{0700U, 0700U, 0600U}, std::array{02770U, 02750U, 0640U},
                              std::array{01777U, 0755U, 0644U});
  fs::create_directory(settings.folder);
  REQUIRE(::chmod(settings.folder.c_str(), modes[0]) == 0);
  const mode_t umask = ::umask(077);
  const Status status = Log(LossEvent(1, 1), "run/train");
  ::umask(umask);
  REQUIRE_OK(status);
  CHECK(ModeOf(folder) == modes[1]);
  CHECK(ModeOf(folder + "/train") == modes[1]);
  CHECK(ModeOf(Files()[0]) == modes[2]);
}

TEST_CASE_METHOD(Fixture, "A link in the events folder does not lead a run elsewhere") {
  fs::create_directory(settings.folder);
  fs::create_directory(scratch.Path("elsewhere"));
  fs::create_directory_symlink(scratch.Path("elsewhere"), folder);
  CHECK_THAT(std::string(Message(Log(LossEvent(1, 1)))), Contains("cannot open the folder"));
  CHECK(fs::is_empty(scratch.Path("elsewhere")));
}

TEST_CASE_METHOD(Fixture, "A change of the events folder takes effect at the next event") {
  REQUIRE_OK(Log(LossEvent(1, 1)));
  settings.folder = scratch.Path("moved");
  REQUIRE_OK(Log(LossEvent(2, 2)));
  CHECK(PointsOf(EventsAt(folder)) == Points{{1, 1}});
  CHECK(PointsOf(EventsAt(scratch.Path("moved/run"))) == Points{{2, 2}});
}

}  // namespace exampled::daemon
