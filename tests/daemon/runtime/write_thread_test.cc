#include "daemon/runtime/write_thread.h"

#include <future>
#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled::daemon {
namespace {

// A real write thread on a real store, with a loop that runs until every job has been answered.
struct WriteThreadTest {
  // Keeps the thread busy until Finish, so that all the jobs are queued before any of them runs.
  WriteThreadTest() {
    const std::future<void> holding = held.get_future();
    Hold();
    loop->Run();
    holding.wait();
  }

  Detached Hold() {
    // The loop has to run once to wake the thread.
    loop->Post([this] { loop->Stop(); });
    const auto wait = [this](storage::Store& /*store*/) {
      held.set_value();
      release.wait();
      return OkStatus();
    };
    (co_await thread.Maintain(0, wait)).IgnoreError();
  }

  // Queues a job that creates a collection. The job is refused if the name is not valid.
  Detached Create(std::string name, size_t bytes, Lane* lane) {
    ++unanswered;
    const size_t index = results.size();
    results.emplace_back();
    const auto create = [&](storage::Writer& writer) {
      ran += name;
      return writer.Create(name);
    };
    const Status result = co_await thread.Write(bytes, create, lane);
    results[index] = result;
    durable_when_answered += result.ok() && reader->Exists(name).value_or(false) ? name : "";
    if (--unanswered == 0) loop->Stop();
  }

  void Finish() {
    released.set_value();
    loop->Run();
  }

  Scratch scratch;
  std::unique_ptr<ipc::Loop> loop = VALUE(ipc::Loop::Make());
  std::unique_ptr<storage::Store> store = VALUE(storage::Store::Open(scratch.path()));
  std::unique_ptr<storage::Reader> reader = VALUE(store->NewReader());
  std::promise<void> held;
  std::promise<void> released;
  std::future<void> release = released.get_future();
  int unanswered = 0;
  std::string ran;
  std::string durable_when_answered;
  std::vector<Status> results;
  WriteThread thread{*loop, *store};
};

}  // namespace

TEST_CASE("The write thread keeps each lane's order and lets a small job pass another's backlog") {
  WriteThreadTest test;
  Lane bulk;
  Lane light;
  test.Create("A", 1 << 20, &bulk);
  test.Create("B", 1 << 20, &bulk);
  test.Create("c", 10, &bulk);
  test.Create("x", 10, &light);
  test.Create("y", 10, &light);
  test.Finish();
  CHECK(test.ran == "xyABc");
}

TEST_CASE("The write thread answers after the commit and a refusal fails only its own job") {
  WriteThreadTest test;
  for (const char* name : {"a", "/", "b"}) test.Create(name, 0, nullptr);
  test.Finish();
  CHECK_ERROR(test.results[1], kInvalidArgument, "not a valid collection name");
  CHECK(test.durable_when_answered == "ab");
  CHECK(test.ran == "a/b");
}

}  // namespace exampled::daemon
