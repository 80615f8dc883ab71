#include <sys/resource.h>

#include <atomic>
#include <list>
#include <thread>

#include <exampled/limits.h>

#include "base/bytes.h"
#include "ipc/frames.h"
#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

using namespace std::chrono_literals;

// This is the bound that docs/limits.md states.
constexpr int64_t kMemoryBound = 512 << 20;
constexpr int kStored = 400;
constexpr char kPaddingSchema[] =
    "feature_map { key: 'padding' value { fixed_len_feature { dtype: DT_STRING shape {} } } }";

std::string Frame(const std::string& request) { return EncodeFrame(RawClient::Parse(request)); }

// A fixture with a daemon, one well-behaved client, and a crowd of misbehaving ones.
struct Scene {
  Scene() : good(daemon.Connect()) {
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
    daemon.Fill("c", 0, kStored, 20'000);
    CheckGoodClient();
    descriptors = daemon.OpenDescriptors();
  }

  // Checks that well-behaved clients are served. The new one does not retry, so it must not even
  // lose a connection.
  void CheckGoodClient() {
    Client newcomer = daemon.Connect({.retry_for = 0ms});
    REQUIRE_OK(newcomer.Append("good", {{RecordView{NumberedExample(appended++, 50'000)}}}));
    CHECK(ReadAll(newcomer, "good").numbers == Sequence(0, appended));
    CHECK(ReadAll(good, "c").numbers == Sequence(0, kStored));
  }

  // Connects `clients` new clients and runs `act` on each, checking the good client along the way.
  void Gather(int clients, const std::function<void(RawClient&)>& act) {
    for (int i = 1; i <= clients; ++i) {
      act(crowd.emplace_back(daemon.socket()));
      if (i % (clients / 4) == 0) CheckGoodClient();
    }
  }

  // Disconnects the crowd, after which the daemon must hold nothing on its behalf.
  void End(std::string_view who) {
    const int64_t peak = daemon.Memory("VmHWM");
    if (kMemoryIsReal) CHECK(peak < kMemoryBound);
    ReportCount(peak >> 20, fmt::format("MiB at most, with {} clients that {}", crowd.size(), who));
    crowd.clear();
    WaitUntil([&] { return daemon.OpenDescriptors() <= descriptors; });
    CheckGoodClient();
  }

  const TestDaemon daemon;
  Client good;
  std::list<RawClient> crowd;
  size_t descriptors = 0;
  int64_t appended = 0;
};

}  // namespace

TEST_CASE("A thousand idle connections are all served") {
  Scene scene;
  scene.Gather(1000, [](RawClient& /*client*/) {});
  for (RawClient& client : scene.crowd) REQUIRE(client.Call("id: 2 list {}").has_collections());
  if (kMemoryIsReal) CHECK(scene.daemon.Memory("VmRSS") < 48 << 20);
  scene.End("are idle");
}

TEST_CASE("Clients that send a byte a second hold nobody up and are answered in the end") {
  Scene scene;
  const std::string frame = Frame("id: 2 list {}");
  scene.Gather(1000, [](RawClient& /*client*/) {});
  for (const char byte : frame) {
    for (RawClient& client : scene.crowd) client.SendBytes({&byte, 1});
    scene.CheckGoodClient();
    if (FullSize()) std::this_thread::sleep_for(1s);
  }
  for (RawClient& client : scene.crowd) REQUIRE(client.Receive().has_collections());
  scene.End("send a byte at a time");
}

TEST_CASE("Clients that fall silent in the middle of a frame are closed when memory is short") {
  Scene scene;
  const size_t size = GENERATE(size_t{kMaxRequestBytes}, size_t{1} << 20);
  std::string most(size, 0);
  Put(static_cast<uint32_t>(size), most.data());
  scene.Gather(FullSize() ? 1000 : 300, [&](RawClient& client) { client.SendBytes(most); });
  CHECK_ERROR(StatusOf(scene.crowd.front().Receive()), kUnavailable, "short of memory");
  scene.End("stop in the middle of a frame");
}

TEST_CASE("Clients that never read cannot fill the daemon's memory") {
  Scene scene;
  std::string requests;
  for (int id = 1; id <= 16; ++id)
    requests += Frame(fmt::format("id: {} read {{ collection: 'c' credit: 1000000 }}", id));
  scene.Gather(1000, [&](RawClient& client) { client.SendBytes(requests); });
  scene.End("never read");
}

TEST_CASE("Clients that never read the largest tensors cannot fill the daemon's memory") {
  Scene scene;
  REQUIRE_OK(scene.good.SetSchema("c", kPaddingSchema));
  std::string requests;
  for (int id = 1; id <= 16; ++id) {
    requests +=
        Frame(fmt::format("id: {} read {{ collection: 'c' credit: 100 batch_records: 1600 "
                          "selection {{ epochs: 0 }} tensors {{}} }}",
                          id));
  }
  scene.Gather(FullSize() ? 200 : 12, [&](RawClient& client) { client.SendBytes(requests); });
  WaitUntil(
      [&] { return scene.daemon.process().err().find("short of memory") != std::string::npos; });
  scene.CheckGoodClient();
  scene.End("never read their 32 MB batches");
}

TEST_CASE("Readers whose tensors would not all fit in memory at once take turns") {
  Scene scene;
  REQUIRE_OK(scene.good.SetSchema("c", kPaddingSchema));
  std::atomic<int> batches = 0;
  {
    std::vector<std::jthread> trainers;
    trainers.reserve(24);
    for (int i = 0; i < 24; ++i) {
      trainers.emplace_back([&, client = scene.daemon.Connect()]() mutable {
        StatusOr<TensorReader> reader =
            client.ReadTensors("c", {.epochs = 6}, {.batch_records = 1200});
        while (reader.ok() && reader->Next() != nullptr) ++batches;
      });
    }
  }
  CHECK(batches == 48);
  scene.End("are beside 24 readers of 24 MB batches");
}

TEST_CASE("Clients that vanish in the middle of a stream leave nothing behind") {
  Scene scene;
  for (int round = 0; round < (FullSize() ? 50 : 3); ++round) {
    scene.crowd.clear();
    scene.Gather(100, [&](RawClient& client) {
      REQUIRE(client.Call("id: 1 read { collection: 'c' credit: 1000 selection { follow: true } }")
                  .has_opened());
      if (scene.crowd.size() % 2 == 0) REQUIRE(client.Receive().has_batch());
    });
  }
  scene.End("vanish, again and again");
}

TEST_CASE("Clients that pipeline without end are made to wait") {
  Scene scene;
  wire::Request request = RawClient::Parse(GENERATE(
      "list {}", "count { collection: 'c' scan: true }", "append { collection: 'flood' }"));
  if (request.has_append())
    request.mutable_append()->add_records()->set_training_example(NumberedExample(0, 50'000));
  scene.Gather(FullSize() ? 1000 : 100, [](RawClient& /*client*/) {});
  // Replies are never read. Each client repeatedly sends until its socket is full.
  struct Flood {
    std::string unsent;
    uint64_t id = 0;
  };
  std::vector<Flood> floods(scene.crowd.size());
  size_t waits = 0;
  for (int round = 0; round < 2; ++round) {
    auto flood = floods.begin();
    for (RawClient& client : scene.crowd) {
      for (size_t offered = 0; offered < 4 << 20;) {
        while (flood->unsent.size() < 16 << 10) {
          request.set_id(++flood->id);
          flood->unsent += EncodeFrame(request);
        }
        const size_t taken = client.Offer(flood->unsent).value_or(0);
        waits += taken == 0;
        if (taken == 0) break;
        flood->unsent.erase(0, taken);
        offered += taken;
      }
      ++flood;
    }
    scene.CheckGoodClient();
  }
  CHECK(waits > scene.crowd.size() / 2);
  scene.End("pipeline without end");
}

TEST_CASE("With few descriptors the daemon refuses clients in words and serves those it has") {
  TestDaemon daemon;
  daemon.Stop();
  daemon.Start({"prlimit", "--nofile=128"});
  Client good = daemon.Connect({.retry_for = 0ms});
  std::list<RawClient> crowd;
  size_t refused = 0;
  for (int i = 0; i < 300; ++i) {
    const wire::Reply reply =
        crowd.emplace_back(daemon.socket(), false).Call("id: 1 hello { version: 1 }");
    if (reply.has_hello()) continue;
    CHECK_ERROR(StatusOf(reply), kUnavailable, "can take no more");
    ++refused;
  }
  CHECK(refused > 250);
  REQUIRE_OK(good.Append("c", {{RecordView{NumberedExample(0)}}}));
  crowd.clear();
  WaitUntil([&] { return Client::Connect({.socket = daemon.socket()}).ok(); });
  CHECK(ReadAll(good, "c").numbers == Numbers{0});
}

TEST_CASE("When descriptors run out altogether the daemon serves those it has and recovers") {
  SKIP_IN_BUILD(kSanitized, "the sanitizers need descriptors of their own");
  const TestDaemon daemon;
  daemon.Fill("c", 0, 1);
  Client good = daemon.Connect({.retry_for = 0ms});
  const auto limit = [&](rlim_t most) {
    const rlimit files{most, 1024};
    REQUIRE(::prlimit(daemon.process().pid(), RLIMIT_NOFILE, &files, nullptr) == 0);
  };
  limit(daemon.OpenDescriptors() + 5);
  std::list<RawClient> crowd;
  for (int i = 0; i < 50; ++i) crowd.emplace_back(daemon.socket(), false);
  CHECK(crowd.back().Closed());
  // These appends are enough to cause checkpoints.
  for (int n = 1; n < 400; ++n)
    REQUIRE_OK(good.Append("c", {{RecordView{NumberedExample(n, 50'000)}}}));
  CHECK(VALUE(good.Check()).problems.empty());
  limit(1024);
  CHECK(ReadAll(good, "c").numbers == Sequence(0, 400));
}

}  // namespace exampled
