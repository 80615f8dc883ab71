#include "daemon/runtime/memory_budget.h"

#include <list>
#include <string>

#include "tests/support/process.h"
#include "tests/support/test.h"

namespace exampled::daemon {
namespace {

using namespace std::chrono_literals;

constexpr size_t kCap = 800;
constexpr size_t kSmall = kCap / 20;

// A set of connections with one-letter names, which records the order of grants and evictions.
struct Connections {
  struct Connection {
    Connection(Connections& all, char name, uid_t user)
        : share(all.budget, user, [this, &all, name] {
            all.evicted += name;
            memory.Set(0);
          }) {}

    MemoryBudget::Share share;
    MemoryBudget::Allocation memory{share};
  };

  explicit Connections(std::chrono::milliseconds patience = 1h) : budget(*loop, kCap, patience) {}

  Connection& Hold(char name, uid_t user, size_t bytes) {
    Connection& connection = connections.emplace_back(*this, name, user);
    connection.memory.Set(bytes);
    return connection;
  }

  Connection& Ask(char name, uid_t user, size_t bytes) {
    Connection& connection = Hold(name, user, 0);
    connection.memory.Request(bytes, [this, name] { granted += name; });
    if (!connection.memory.waiting()) granted += name;
    return connection;
  }

  void Run(std::chrono::milliseconds time = 2ms) const {
    ipc::Timer timer(*loop);
    timer.Start(time, [this] { loop->Stop(); });
    loop->Run();
  }

  std::unique_ptr<ipc::Loop> loop = VALUE(ipc::Loop::Make());
  std::string granted;
  std::string evicted;
  MemoryBudget budget;
  std::list<Connection> connections;
};

}  // namespace

TEST_CASE("Nobody is evicted within the memory budget and a closed connection frees its part") {
  Connections all;
  all.Hold('a', 1, 200);
  CHECK(!all.budget.under_pressure());
  all.Hold('b', 2, 600);
  CHECK(all.budget.under_pressure());
  all.connections.pop_back();
  CHECK(!all.budget.under_pressure());
  all.Ask('c', 2, 600);
  CHECK(all.granted == "c");
  CHECK(all.evicted.empty());
}

TEST_CASE("Well over the memory budget the heaviest user loses its longest idle large connection") {
  Connections all;
  all.Hold('l', 1, 200);
  all.Hold('s', 2, 1);
  Connections::Connection& active = all.Hold('a', 2, 300);
  all.Hold('i', 2, 300);
  active.share.NoteProgress();
  all.Hold('n', 3, 100);
  CHECK(all.evicted == "i");
}

TEST_CASE("Requests for memory are granted in order and only a few small ones overtake") {
  Connections all;
  Connections::Connection& first = all.Ask('a', 1, 500);
  all.Ask('b', 1, 500);
  all.Ask('c', 1, 100);
  Connections::Connection& small = all.Ask('s', 1, kSmall);
  all.Ask('t', 1, kSmall);
  all.Run();
  CHECK(all.granted == "as");
  small.memory.Set(0);
  all.Run();
  CHECK(all.granted == "ast");
  first.memory.Set(0);
  all.Run();
  CHECK(all.granted == "astbc");
  CHECK(all.evicted.empty());
}

TEST_CASE("A user who holds little memory is granted more before one who holds much") {
  Connections all;
  all.Hold('h', 1, 300);
  Connections::Connection& leaving = all.Hold('x', 3, 500);
  all.Ask('a', 1, 400);
  all.Ask('b', 2, 400);
  leaving.memory.Set(0);
  all.Run();
  CHECK(all.granted == "b");
}

TEST_CASE("A request waits for work in progress but evicts a client that does nothing") {
  Connections all(1ms);
  Connections::Connection& holder = all.Hold('h', 1, 500);
  holder.memory.SetBusy(true);
  all.Hold('s', 1, 20);
  all.Ask('w', 2, 500);
  all.Run(20ms);
  CHECK(all.granted.empty());
  CHECK(all.evicted.empty());
  holder.memory.SetBusy(false);
  WaitUntil([&] {
    all.Run();
    return all.granted == "w";
  });
  CHECK(all.evicted == "h");
}

TEST_CASE("A request for memory that is withdrawn lets the next one through") {
  Connections all;
  all.Hold('h', 1, 500);
  Connections::Connection& impatient = all.Ask('a', 1, 500);
  all.Ask('b', 1, 100);
  impatient.memory.Set(0);
  all.Run();
  CHECK(all.granted == "b");
  CHECK(!all.budget.contended());
}

}  // namespace exampled::daemon
