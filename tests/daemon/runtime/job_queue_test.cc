#include "daemon/runtime/job_queue.h"

#include <string>

#include "tests/support/test.h"

namespace exampled::daemon {
namespace {

std::string PopAll(JobQueue<char>& queue) {
  std::string order;
  while (queue.size() != 0) order += *queue.Pop();
  return order;
}

}  // namespace

TEST_CASE("A lane's jobs leave in the order in which they came whatever their costs") {
  JobQueue<char> queue;
  Lane lane;
  std::string jobs = "abcd";
  uint64_t cost = 1000;
  for (char& job : jobs) queue.Add(&job, cost /= 10, &lane);
  CHECK(PopAll(queue) == "abcd");
}

TEST_CASE("Busy lanes take turns and a small job does not wait for their backlog") {
  JobQueue<char> queue;
  Lane first;
  Lane second;
  std::string jobs = "abcABCs";
  for (int i = 0; i < 6; ++i) queue.Add(&jobs[i], 100, i < 3 ? &first : &second);
  CHECK(*queue.Pop() == 'a');
  queue.Add(&jobs[6], 10, nullptr);
  CHECK(PopAll(queue) == "AsbBcC");
}

TEST_CASE("An endless stream of small jobs does not starve a large one") {
  JobQueue<char> queue;
  char small = 's';
  char large = 'L';
  queue.Add(&large, 100, nullptr);
  int overtaken = -1;
  for (char* popped = nullptr; popped != &large && overtaken < 100; ++overtaken) {
    queue.Add(&small, 10, nullptr);
    popped = queue.Pop();
  }
  CHECK(overtaken == 9);
}

}  // namespace exampled::daemon
