#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {

namespace fs = std::filesystem;

TEST_CASE("With no configuration the daemon makes its folders and clients find it") {
  const Scratch home;
  const bool runtime_dir = GENERATE(true, false);
  const std::vector<std::string> environment = {
      "HOME=" + home.path(),
      "EXAMPLED_SOCKET=", "XDG_RUNTIME_DIR=" + (runtime_dir ? home.Path("run") : "")};
  Process daemon({"exampled"}, environment);
  WaitUntil([&] { return daemon.err().find("listening") != std::string::npos; });
  CHECK_THAT(Run({"examplectl", "status"}, "", environment).out,
             Contains(home.Path(".local/state/exampled")));
  int files = 0;
  for (const auto& file : fs::recursive_directory_iterator(home.path())) {
    CAPTURE(file.path());
    CHECK((file.status().permissions() & (fs::perms::group_all | fs::perms::others_all)) ==
          fs::perms::none);
    ++files;
  }
  CHECK(files >= 6);
}

TEST_CASE("A second daemon takes neither the socket nor the store") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 3);
  const Outcome same_socket =
      Run({"exampled", "--socket", daemon.socket(), "--state-dir", daemon.scratch.Path("2")});
  CHECK(same_socket.status == 1);
  CHECK_THAT(same_socket.err, Contains("another daemon is listening at " + daemon.socket()));
  const Outcome same_store =
      Run({"exampled", "--socket", daemon.scratch.Path("2"), "--state-dir", daemon.state_dir()});
  CHECK(same_store.status == 1);
  CHECK_THAT(same_store.err, Contains("another exampled is using the store"));
  CHECK(daemon.Out({"count", "c"}) == "3\n");
}

TEST_CASE("SIGTERM answers every append that it stores and exits 0") {
  TestDaemon daemon;
  RawClient client(daemon.socket());
  RawClient follower(daemon.socket());
  follower.Send("id: 1 read { collection: 'c' selection { follow: true } }");
  wire::Request request = RawClient::Parse("append { collection: 'c' }");
  request.mutable_append()->add_records()->set_training_example(ExampleOfSize(2000));
  for (int id = 1; id <= 200; ++id) {
    request.set_id(id);
    client.Send(request);
  }
  REQUIRE(client.Receive().has_appended());
  CHECK(daemon.Stop().status == 0);
  CHECK(!fs::exists(daemon.socket()));
  int answered = 1;
  wire::Reply reply;
  while ((reply = client.Receive()).has_appended()) ++answered;
  CHECK_ERROR(reply, kUnavailable, "shutting down");
  daemon.Start();
  CHECK(VALUE(daemon.Connect().Count("c")) == answered);
}

TEST_CASE("SIGTERM does not wait for a client that never reads") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 200, 40'000);
  RawClient stalled(daemon.socket());
  stalled.Call("id: 1 read { collection: 'c' credit: 1000 }");
  REQUIRE(stalled.Receive().has_batch());
  CHECK(daemon.Stop().status == 0);
}

TEST_CASE("A full disk refuses appends while reads go on and loses nothing") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 10);
  // Under the size limit, this leaves the database file no room to grow, and the WAL a little.
  daemon.Fill("ballast", 0, 100, 40'000);
  daemon.Restart();
  daemon.LimitFileSize(2 << 20);
  Client client = daemon.Connect();
  Writer writer = VALUE(client.NewWriter("c", {.max_queued_bytes = 1 << 20}));
  int64_t taken = 10;
  while (taken < 1000 && writer.Append({NumberedExample(taken, 40'000)}).ok()) ++taken;
  CHECK_ERROR(writer.Flush(), kResourceExhausted, "disk is full");
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 10 + writer.counts().stored));
  daemon.LimitFileSize(-1);
  REQUIRE_OK(writer.Flush());
  daemon.Restart();
  CHECK(ReadAll(client, "c").numbers == Sequence(0, taken));
}

TEST_CASE("A deleted collection's bytes are in no file and no log") {
  TestDaemon daemon;
  Client client = daemon.Connect();
  for (int i = 0; i < 200; ++i) {
    const std::string secret = ExampleBuilder().Bytes("text", "a secret").Int64("n", i).Build();
    REQUIRE_OK(client.Append("private", {{RecordView{secret}}}));
    REQUIRE_OK(client.Append("other", {{RecordView{NumberedExample(i)}}}));
  }
  REQUIRE(daemon.StoreHolds("a secret"));
  CHECK(VALUE(client.Delete("private")) == 200);
  CHECK(!daemon.StoreHolds("a secret"));
  CHECK(ReadAll(client, "other").numbers == Sequence(0, 200));
  CHECK_THAT(daemon.Stop().err, !Contains("a secret"));
}

}  // namespace exampled
