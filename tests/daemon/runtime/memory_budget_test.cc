#include "daemon/runtime/memory_budget.h"

#include <list>
#include <string>

#include "tests/support/test.h"

namespace exampled::daemon {
namespace {

// A set of connections with one-letter names, which records the order of their evictions.
struct Connections {
  MemoryBudget::Share& Add(char name, uid_t user, size_t mebibytes) {
    MemoryBudget::Share& share =
        shares.emplace_back(budget, user, [this, name] { evicted += name; });
    share.Set(mebibytes << 20);
    return share;
  }

  std::string evicted;
  MemoryBudget budget;
  std::list<MemoryBudget::Share> shares;
};

}  // namespace

TEST_CASE("Nobody is evicted within the memory budget and a closed connection frees its part") {
  Connections all;
  all.Add('a', 1, 64);
  CHECK(!all.budget.under_pressure());
  all.Add('b', 2, 192);
  CHECK(all.budget.under_pressure());
  all.shares.pop_back();
  CHECK(!all.budget.under_pressure());
  all.Add('c', 2, 192);
  CHECK(all.evicted.empty());
}

TEST_CASE("Over the memory budget the heaviest user loses its longest idle large connection") {
  Connections all;
  all.Add('l', 1, 50);
  all.Add('s', 2, 1);
  MemoryBudget::Share& active = all.Add('a', 2, 100);
  all.Add('i', 2, 100);
  active.NoteProgress();
  all.Add('n', 3, 10);
  CHECK(all.evicted == "i");
}

TEST_CASE("A user whose evicted connections still hold memory cannot pile up more") {
  Connections all;
  all.Add('a', 1, 200);
  all.Add('b', 1, 100);
  REQUIRE(all.evicted == "a");
  all.Add('c', 1, 30);
  all.Add('o', 2, 30);
  CHECK(all.evicted == "ac");
}

}  // namespace exampled::daemon
