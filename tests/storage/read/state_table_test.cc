#include <exampled/limits.h>

#include "storage/maintenance/offline.h"
#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

constexpr size_t kLargeBytes = 5 * kStatePartBytes + 7;

// One reader of a cursor of the collection "c".
struct Committer {
  Committer(const TestStore& store, const std::string& cursor, Shard shard = {}) : test(store) {
    wire::Selection selection;
    selection.set_cursor(name = cursor);
    selection.mutable_shard()->set_index(shard.index);
    selection.mutable_shard()->set_count(shard.count);
    REQUIRE_OK(test.Write([&](Writer& writer) -> Status {
      ASSIGN_OR_RETURN(scan, writer.OpenCursor("c", selection, 0));
      return OkStatus();
    }));
  }

  // The upload's id is the letter that the state consists of.
  Status UploadPart(char letter, size_t bytes, size_t offset) const {
    wire::UploadState request;
    request.set_collection("c");
    request.set_cursor(name);
    request.set_token(scan.Token());
    wire::StatePart& part = *request.mutable_part();
    part.set_id(letter);
    part.set_total_bytes(bytes);
    part.set_offset(offset);
    part.set_data(std::string(std::min(bytes - offset, kStatePartBytes), letter));
    return test.Write([&](Writer& writer) { return writer.UploadState(request, 0, test.limits); });
  }

  Status CommitUpload(char letter) const {
    wire::CommitCursor commit = Request();
    commit.set_uploaded_state(letter);
    return Send(commit);
  }

  Status Commit(char letter, size_t bytes) const {
    if (bytes <= kMaxCursorStateBytes) {
      wire::CommitCursor commit = Request();
      commit.set_state(std::string(bytes, letter));
      return Send(commit);
    }
    for (size_t offset = 0; offset < bytes; offset += kStatePartBytes)
      RETURN_IF_ERROR(UploadPart(letter, bytes, offset));
    return CommitUpload(letter);
  }

  StatusOr<std::string> State() const {
    std::string state = scan.cursor_state.value_or("");
    while (scan.large_state && state.size() < scan.large_state->bytes) {
      ASSIGN_OR_RETURN(const std::string part, test.reader->ReadStatePart(scan, state.size()));
      state += part;
    }
    return state;
  }

  wire::CommitCursor Request() const {
    wire::CommitCursor commit;
    commit.set_collection("c");
    commit.set_cursor(name);
    commit.add_tokens(scan.Token());
    return commit;
  }

  Status Send(const wire::CommitCursor& commit) const {
    return test.Write(
        [&](Writer& writer) { return writer.CommitCursors(std::array{&commit}, 0, test.limits); });
  }

  const TestStore& test;
  std::string name;
  Scan scan;
};

struct StoreWithRecord : TestStore {
  StoreWithRecord() { REQUIRE_OK(Append({{"a"}})); }

  bool HoldsStateOf(char letter) const {
    PurgeRemoved();
    return ReadFile(scratch.Path("store.db")).find(std::string(8, letter)) != std::string::npos;
  }
};

}  // namespace

TEST_CASE("States of any size replace each other and the store keeps room for two at most") {
  const StoreWithRecord test;
  char letter = 'A';
  size_t before = 0;
  for (const size_t bytes : {size_t{10}, kLargeBytes, 9 * kStatePartBytes, kLargeBytes, kLargeBytes,
                             kMaxCursorStateBytes + 1, kMaxCursorStateBytes, size_t{9}}) {
    REQUIRE_OK(Committer(test, "k").Commit(++letter, bytes));
    CHECK((VALUE(Committer(test, "k").State()) == std::string(bytes, letter)));
    CHECK(test.BytesAfterPurge() < (bytes + std::exchange(before, bytes)) * 102 / 100 + 400'000);
    CHECK(test.Problems().empty());
  }
  for (char old = 'B'; old < letter; ++old) CHECK(!test.HoldsStateOf(old));
}

TEST_CASE("A state that replaces one of its size is written to the log once") {
  const StoreWithRecord test;
  const size_t bytes = GENERATE(size_t{1} << 20, kLargeBytes);
  const Committer trainer(test, "k");
  for (const char letter : {'a', 'b'}) REQUIRE_OK(trainer.Commit(letter, bytes));
  CHECK(test.PagesWritten([&] { REQUIRE_OK(trainer.Commit('c', bytes)); }) <
        bytes / 8192 * 11 / 10);
}

TEST_CASE("An upload changes nothing until all of it is committed and outlasts a restart") {
  StoreWithRecord test;
  const Committer trainer(test, "k", {0, 2});
  REQUIRE_OK(trainer.Commit('a', kLargeBytes));
  for (const size_t part : {0, 1, 1, 0, 2})
    REQUIRE_OK(trainer.UploadPart('b', kLargeBytes, part * kStatePartBytes));
  CHECK_ERROR(trainer.UploadPart('b', kLargeBytes, 4 * kStatePartBytes), kFailedPrecondition,
              "again");
  CHECK_ERROR(trainer.UploadPart('b', kLargeBytes, 1), kInvalidArgument, "parts of 1 MiB");
  CHECK_ERROR(trainer.CommitUpload('b'), kFailedPrecondition, "again");
  test.Reopen();
  const Committer other(test, "k", {1, 2});
  CHECK((VALUE(other.State()) == std::string(kLargeBytes, 'a')));
  for (const size_t part : {3, 4, 5})
    REQUIRE_OK(trainer.UploadPart('b', kLargeBytes, part * kStatePartBytes));
  for (int repeat = 0; repeat < 2; ++repeat) REQUIRE_OK(trainer.CommitUpload('b'));
  CHECK_ERROR(other.State(), kUnavailable, "replaced");
  CHECK((VALUE(Committer(test, "k", {1, 2}).State()) == std::string(kLargeBytes, 'b')));
}

TEST_CASE("Shards take turns to upload and one that stalls or is fenced out gives way") {
  StoreWithRecord test;
  const Committer first(test, "k", {0, 2});
  const Committer second(test, "k", {1, 2});
  REQUIRE_OK(first.UploadPart('a', kLargeBytes, 0));
  CHECK_ERROR(second.Commit('b', kLargeBytes), kUnavailable, "another shard");
  test.Pass(10'000);
  REQUIRE_OK(second.UploadPart('b', kLargeBytes, 0));
  CHECK_ERROR(first.UploadPart('a', kLargeBytes, kStatePartBytes), kFailedPrecondition, "again");
  const Committer third(test, "k", {1, 2});
  CHECK_ERROR(second.UploadPart('b', kLargeBytes, kStatePartBytes), kAborted, "fenced out");
  REQUIRE_OK(third.Commit('c', kLargeBytes));
}

TEST_CASE("Large states keep to their limit and their quota and to the floor of free disk") {
  StoreWithRecord test;
  test.limits = {.max_state_bytes = kLargeBytes, .max_total_state_bytes = 8 << 20};
  const Committer first(test, "first");
  CHECK_ERROR(first.Commit('a', kLargeBytes + 1), kInvalidArgument, "max_state_bytes");
  for (const char letter : {'a', 'b', 'c'}) REQUIRE_OK(first.Commit(letter, kLargeBytes));
  CHECK_ERROR(Committer(test, "second").Commit('d', kLargeBytes), kResourceExhausted,
              "max_total_state_bytes");
  test.limits = {};
  test.store->monitor().set_min_free(UINT64_MAX / 2);
  REQUIRE_OK(first.Commit('e', kLargeBytes));
  CHECK_ERROR(Committer(test, "second").Commit('d', kLargeBytes), kResourceExhausted,
              "min_free_disk");
  CHECK(VALUE(test.Read()) == Strings{"a"});
}

TEST_CASE(
    "A large state that has been replaced by a small one no longer counts against the quota") {
  StoreWithRecord test;
  test.limits = {.max_total_state_bytes = 8 << 20};
  const Committer first(test, "first");
  REQUIRE_OK(first.Commit('a', kLargeBytes));
  REQUIRE_OK(first.Commit('b', 10));
  REQUIRE_OK(Committer(test, "second").Commit('c', kLargeBytes));
}

TEST_CASE("Erasing all or deleting leaves nothing of a large state or of the one before it") {
  const StoreWithRecord test;
  const Committer trainer(test, "k");
  for (const char letter : {'X', 'Y'}) REQUIRE_OK(trainer.Commit(letter, kLargeBytes));
  REQUIRE_OK(trainer.UploadPart('Z', kLargeBytes, 0));
  for (const char letter : {'X', 'Y', 'Z'}) REQUIRE(test.HoldsStateOf(letter));
  const int way = GENERATE(0, 1, 2);
  REQUIRE_OK(test.Write([&](Writer& writer) {
    wire::DeleteCursor request;
    request.set_collection("c");
    request.set_cursor("k");
    if (way == 0) return writer.DeleteCursor(request, 0);
    return (way == 1 ? writer.EraseAll("c") : writer.DeleteCollection("c")).status();
  }));
  for (const char letter : {'X', 'Y', 'Z'}) CHECK(!test.HoldsStateOf(letter));
  CHECK(test.BytesAfterPurge() < 400'000);
}

TEST_CASE("A damaged large state is reported and a repair drops only its cursor") {
  StoreWithRecord test;
  REQUIRE_OK(Committer(test, "ruined").Commit('R', kLargeBytes));
  REQUIRE_OK(Committer(test, "sound").Commit('S', kLargeBytes));
  test.Ruin("RRRRRRRR");
  test.Reopen();
  CHECK_ERROR(Committer(test, "ruined").State(), kDataLoss, "fails its checksum");
  CHECK_THAT(test.Problems().at(0), Contains("state of cursor \"ruined\""));
  test.Close();
  CHECK(VALUE(Repair(test.scratch.path())).size() == 1);
  test.Reopen();
  CHECK(!test.HoldsStateOf('R'));
  CHECK((VALUE(Committer(test, "sound").State()) == std::string(kLargeBytes, 'S')));
  CHECK(test.Problems().empty());
}

}  // namespace exampled::storage
