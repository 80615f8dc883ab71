// The settings that spare a device's flash memory: compress and commit_delay.
#include <filesystem>
#include <list>

#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

constexpr char kLongDelay[] = "[collections.c]\ncommit_delay = '20s'\n";
constexpr char kAppendOne[] = "id: 1 append { collection: 'c' records { training_example: '' } }";

uintmax_t LogBytes(const TestDaemon& daemon) {
  return std::filesystem::file_size(daemon.state_dir() + "/store.db-wal");
}

// Sends an append, and returns once the daemon has it.
void SendAppend(RawClient& client) {
  client.Send(kAppendOne);
  REQUIRE(client.Call("id: 2 list {}").has_collections());
}

}  // namespace

TEST_CASE("Compressed census records take under 29 percent of their bytes and export the same") {
  const std::string census = SharedPath("corpus/tfrecord/adult.recordio.gz");
  SKIP_UNLESS(!census.empty(), "it takes the corpus");
  const std::string setting = "[collections.c]\ncompress = true";
  const bool from_the_start = GENERATE(true, false);
  TestDaemon daemon(from_the_start ? setting : "");
  daemon.Out({"import", "c", census});
  if (!from_the_start) daemon.Reload(setting);
  Client client = daemon.Connect();
  const uint64_t bytes = VALUE(client.List()).at(0).bytes;
  if (!from_the_start) WaitUntil([&] { return client.GetStatus()->store_bytes < bytes / 2; });
  CHECK(daemon.Shell("examplectl read c --format tfrecord | cmp - <(zcat " + census + ")").status ==
        0);
  daemon.Stop();
  CHECK(std::filesystem::file_size(daemon.state_dir() + "/store.db") < bytes * 29 / 100);
}

TEST_CASE("Appends from several producers wait for the commit delay and share one commit") {
  const TestDaemon daemon(kLongDelay);
  Client client = daemon.Connect();
  // So much is not held back.
  REQUIRE_OK(client.Append("c", std::vector<RecordView>(10, {ExampleOfSize(50'000)})));
  std::list<RawClient> producers;
  for (int i = 0; i < 40; ++i) SendAppend(producers.emplace_back(daemon.socket()));
  daemon.Fill("other", 0, 1);
  CHECK(VALUE(client.Count("c")) == 10);
  const uintmax_t before = LogBytes(daemon);
  // The earliest deadline holds for all.
  daemon.Reload("[collections.c]\ncommit_delay = '50ms'");
  REQUIRE(RawClient(daemon.socket()).Call(kAppendOne).has_appended());
  for (RawClient& producer : producers) CHECK(producer.Receive().has_appended());
  CHECK(VALUE(client.Count("c")) == 51);
  CHECK(LogBytes(daemon) - before < 8 * 8192);
}

TEST_CASE(
    "An append that is held back is not acknowledged and comes before its sender's next change") {
  TestDaemon daemon(kLongDelay);
  RawClient producer(daemon.socket());
  SendAppend(producer);
  SECTION("A kill loses it") {
    daemon.Restart();
    CHECK(producer.Closed());
    CHECK(VALUE(daemon.Connect().List()).empty());
  }
  SECTION("A stop commits it") {
    CHECK(daemon.Stop().status == 0);
    daemon.Start();
    CHECK(VALUE(daemon.Connect().Count("c")) == 1);
  }
  SECTION("An erasure takes it") {
    producer.Send("id: 3 erase { collection: 'c' all: true }");
    CHECK(producer.Receive().has_appended());
    CHECK(producer.Receive().deleted().records() == 1);
  }
}

TEST_CASE("The room of markers that outran their quota comes back without a long wait") {
  const TestDaemon daemon("[collections.c]\nmax_bytes = '100KB'");
  std::string markers;
  for (int n = 0; n < 6000; ++n) markers += fmt::format("{{\"token\":\"{:04000}\"}}\n", n);
  daemon.Out({"append", "c"}, markers);
  WaitUntil([&] {
    return std::filesystem::file_size(daemon.state_dir() + "/store.db") + LogBytes(daemon) <
           17'000'000;
  });
}

}  // namespace exampled
