#include "daemon/runtime/group_commit_sizer.h"

#include "tests/support/test.h"

namespace exampled::daemon {

using namespace std::chrono_literals;

TEST_CASE("A crowd is committed in halves on a quick disk and all together on a slow one") {
  GroupCommitSizer size;
  size.NoteCommit(32, 200us);
  size.NoteCommit(20, 200us);
  CHECK(size.expected() == 16);
  CHECK(size.most() == 16);
  size.NoteCommit(32, 10ms);
  CHECK(size.expected() == 32);
  CHECK(size.most() == 1024);
}

TEST_CASE("A client that is left alone soon stops waiting for others") {
  GroupCommitSizer size;
  CHECK(size.expected() == 0);
  size.NoteCommit(32, 200us);
  for (int i = 0; i < 300; ++i) size.NoteCommit(1, 200us);
  CHECK(size.expected() == 1);
  CHECK(size.most() == 1024);
}

}  // namespace exampled::daemon
