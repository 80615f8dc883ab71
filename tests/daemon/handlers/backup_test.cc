#include <csignal>
#include <filesystem>
#include <fstream>

#include "storage/sqlite/sql.h"
#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

Outcome Maintain(const TestDaemon& daemon, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"exampled", "--state-dir", daemon.state_dir()});
  return Run(arguments);
}

// Flips two bits, which is more than a repair can correct.
void FlipBitsIn(const std::string& path, std::string_view bytes) {
  std::string file = ReadFile(path);
  file.at(file.find(bytes)) ^= 3;
  std::ofstream(path) << file;
}

}  // namespace

TEST_CASE("A backup is the store as it was when it began although appends go on") {
  TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 200, 40'000);
  std::string file;
  int64_t next = 200;
  REQUIRE_OK(client.Backup([&](std::string_view part, uint64_t /*total*/) {
    daemon.Fill("c", next, next + 20, 40'000);
    next += 20;
    file += part;
    return OkStatus();
  }));
  REQUIRE(next > 500);
  daemon.Stop();
  CHECK(Maintain(daemon, {"--restore", daemon.scratch.Write("backup", file)}).status == 0);
  daemon.Start();
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 200));
}

TEST_CASE("After a restore tokens from before the backup work and later ones are refused") {
  TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  const Delivered early = ReadAll(client, "c", {.shuffle = 7});
  Reader cursor = VALUE(client.Read("c", {.cursor = "k", .follow = true}));
  cursor.Next();
  REQUIRE_OK(cursor.Commit("state"));
  const std::string backup = daemon.scratch.Path("backup");
  daemon.Out({"backup", backup});
  CHECK((std::filesystem::status(backup).permissions() & std::filesystem::perms::others_all) ==
        std::filesystem::perms::none);
  daemon.Fill("c", 10, 20);
  const Delivered late = ReadAll(client, "c");
  const std::string late_shuffled = ReadAll(client, "c", {.shuffle = 7}).tokens[0];
  while (NumberOf(*cursor.Next()->example) < 15) {
  }
  CHECK_THAT(Maintain(daemon, {"--restore", backup}).err,
             Contains("another exampled is using the store"));
  daemon.Kill();
  REQUIRE(Maintain(daemon, {"--restore", backup}).status == 0);
  daemon.Start();

  // The same positions now name other records.
  daemon.Fill("c", 100, 120);
  CHECK(ReadAll(client, "c", {.after = early.tokens[4]}).numbers ==
        Numbers(early.numbers.begin() + 5, early.numbers.end()));
  CHECK(ReadAll(client, "c", {.after = late.tokens[9]}).numbers == Sequence(100, 120));
  CHECK_ERROR(client.Read("c", {.after = late.tokens[10]}), kOutOfRange, "a restore");
  CHECK_ERROR(client.Read("c", {.after = late_shuffled}), kOutOfRange, "a restore");
  CHECK_ERROR(cursor.Commit(), kOutOfRange, "a restore");
  Reader again = VALUE(client.Read("c", {.cursor = "k"}));
  CHECK(again.cursor_state() == "state");
  CHECK(Drain(again).numbers == Sequence(1, 10) + Sequence(100, 120));
}

TEST_CASE("A bad backup is refused and leaves the store as it was") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 50, 5000);
  const std::string file = daemon.Out({"backup", "-"});
  daemon.Fill("c", 50, 60);
  daemon.Kill();
  const std::string flipped = daemon.scratch.Write("flipped", file);
  FlipBitsIn(flipped, "ppppppp");
  for (const std::string& bad :
       {flipped, daemon.scratch.Write("cut", file.substr(0, file.size() - 10'000)),
        daemon.scratch.Write("empty", ""),
        daemon.scratch.Write("text", std::string(50'000, 'x'))}) {
    const Outcome outcome = Maintain(daemon, {"--restore", bad});
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains("cannot restore " + bad));
  }
  daemon.Start();
  CHECK(daemon.Out({"count", "c"}) == "60\n");
}

TEST_CASE("Check names what is damaged and repair drops just that") {
  TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 300, 1000);
  REQUIRE_OK(
      client.Append("c", {{RecordView{ExampleBuilder().Bytes("n", "victim").Build(), "t"}}}));
  daemon.Fill("c", 301, 600, 1000);
  daemon.Fill("other", 0, 5);
  REQUIRE_OK(client.Erase("c", {.where = "n in (0, 7, 302, 599)"}));
  for (const char* name : {"sound", "spoilt"}) {
    Reader reader = VALUE(client.Read("c", {.cursor = name}, {.limit = 99}));
    Drain(reader);
    REQUIRE_OK(reader.Commit(std::string(name) + " weights"));
  }
  CHECK(daemon.Out({"check"}) == "601 records in 2 collections are sound\n");
  daemon.Stop();
  const std::string path = daemon.state_dir() + "/store.db";
  FlipBitsIn(path, "victim");
  FlipBitsIn(path, "spoilt weights");
  REQUIRE_OK(VALUE(storage::Database::Open(path, storage::Database::Access::kWrite))
                 ->Run("UPDATE collections SET bytes = 1 WHERE name = 'other'"));
  daemon.Start();
  const Outcome checked = daemon.Ctl({"check"});
  CHECK(checked.status == 1);
  CHECK(Lines(checked.out).size() == 4);
  CHECK_THAT(checked.out, Contains("\"c\", record 300") && Contains("cursor \"spoilt\"") &&
                              Contains("counters of collection \"other\""));

  daemon.Stop();
  const Outcome repaired = Maintain(daemon, {"--repair"});
  CHECK(repaired.status == 0);
  CHECK_THAT(repaired.err,
             Contains("dropped 1 record of collection \"c\"") && Contains("cursor \"spoilt\""));
  daemon.Start();
  CHECK(daemon.Out({"check"}) == "600 records in 2 collections are sound\n");
  CHECK(ReadAll(client, "c", {.cursor = "sound"}).numbers ==
        Sequence(101, 300) + Numbers{301} + Sequence(303, 599));
  CHECK(ReadAll(client, "c", {.after = "t"}).numbers.front() == 301);
}

TEST_CASE("Repair saves what is left of a file that was cut short") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 100, 20'000);
  daemon.Stop();
  const std::string path = daemon.state_dir() + "/store.db";
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 100'000);
  CHECK_THAT(Maintain(daemon, {"--repair"}).err, Contains("records of collection \"c\""));
  daemon.Start();
  Client client = daemon.Connect();
  const Numbers left = ReadAll(client, "c").numbers;
  CHECK(left.size() >= 92);
  CHECK(left == Sequence(0, std::ssize(left)));
  CHECK(VALUE(client.Check()).problems.empty());
}

TEST_CASE("Repair finds records under a lost page and keeps erased ones out") {
  TestDaemon daemon;
  std::string input;
  for (int n = 0; n < 900; ++n)
    input += fmt::format("{{\"token\":\"t{0}\",\"n\":{0},\"pad\":\"{1}\"}}\n", n,
                         std::string(2000, 'p'));
  daemon.Out({"append", "c"}, input);
  daemon.Out({"erase", "c", "--where", "n >= 10 and n < 20", "--yes"});
  daemon.Stop();
  const std::string path = daemon.state_dir() + "/store.db";
  std::string file = ReadFile(path);
  for (const std::string& page :
       Lines(Run({"sqlite3", path,
                  "SELECT rootpage FROM sqlite_schema WHERE name IN ('chunks', 'tokens', 'gaps')"})
                 .out)) {
    file.replace((std::stoul(page) - 1) * 8192, 8192, 8192, 0);
  }
  std::ofstream(path) << file;
  CHECK_THAT(Maintain(daemon, {"--repair"}).err, Contains("table tokens") && !Contains("records"));
  daemon.Start();
  Client client = daemon.Connect();
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 10) + Sequence(20, 900));
  CHECK(daemon.Out({"append", "c"}, input) == "stored 0 records, 900 duplicates, 0 skipped\n");
}

TEST_CASE("Damage in one collection does not keep another's erased bytes in the files") {
  TestDaemon daemon;
  daemon.Fill("bad", 0, 100, 20'000);
  daemon.Out({"append", "good"}, "{\"text\":\"a secret\"}\n");
  daemon.Stop();
  const std::string path = daemon.state_dir() + "/store.db";
  std::string file = ReadFile(path);
  const size_t leaf = std::stoul(
      Run({"sqlite3", path,
           "SELECT pgoffset FROM dbstat WHERE name = 'chunks' AND pagetype = 'leaf' LIMIT 1"})
          .out);
  std::ofstream(path) << file.replace(leaf, 8192, 8192, 0);
  daemon.Start();
  CHECK_THAT(daemon.Ctl({"erase", "bad", "--all", "--yes"}).err, Contains("--repair"));
  daemon.Ctl({"erase", "good", "--all", "--yes"});
  CHECK(!daemon.StoreHolds("a secret"));
}

TEST_CASE("A slow backup finishes beside small appends and expiry and an erasure of nothing") {
  TestDaemon daemon("[collections.c]\nmax_bytes = '8MB'");
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 190, 40'000);
  std::string file;
  REQUIRE_OK(client.Backup([&](std::string_view part, uint64_t /*total*/) {
    if (file.empty()) {
      // At full size, these appends write over 256 MiB to the write-ahead log.
      for (int n = 0; n < (FullSize() ? 8000 : 400); ++n)
        REQUIRE_OK(client.Append("trickle", {{RecordView{NumberedExample(n, 200)}}}));
      daemon.Fill("c", 190, 600, 40'000);
      WaitUntil([&] { return VALUE(client.Count("c")) < 200; });
      REQUIRE(VALUE(client.Erase("c", {.where = "n < 0"})) == 0);
      daemon.Out({"backup", daemon.scratch.Path("another")});
      CHECK(VALUE(client.GetStatus()).store_bytes < 40 << 20);
    }
    file += part;
    return OkStatus();
  }));
  daemon.Reload("");
  daemon.Stop();
  REQUIRE(Maintain(daemon, {"--restore", daemon.scratch.Write("backup", file)}).status == 0);
  daemon.Start();
  CHECK(ReadAll(client, "c").numbers == Sequence(0, 190));
  CHECK(VALUE(client.List()).size() == 1);
}

TEST_CASE("A backup of a damaged store says so and does not replace the last sound one") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 50, 5000);
  const std::string path = daemon.scratch.Path("backup");
  daemon.Out({"backup", path});
  const std::string sound = ReadFile(path);
  daemon.Stop();
  FlipBitsIn(daemon.state_dir() + "/store.db", "ppppppp");
  daemon.Start();
  const Outcome outcome = daemon.Ctl({"backup", path});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("the store is damaged") && Contains("backup.damaged"));
  CHECK((ReadFile(path) == sound));
  CHECK(ReadFile(path + ".damaged").size() == sound.size());
  CHECK(daemon.Ctl({"backup", "-"}).status == 1);
}

TEST_CASE("A folder that is copied back refuses every kind of token from the lost history") {
  namespace fs = std::filesystem;
  TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  Reader cursor = VALUE(client.Read("c", {.cursor = "k", .follow = true}));
  const Delivered early = ReadAll(client, "c", {.shuffle = 7});
  // The copy is either a snapshot of a running daemon's folder or a copy of a stopped one's.
  const bool while_running = GENERATE(true, false);
  if (!while_running) daemon.Kill();
  if (while_running) daemon.process().Signal(SIGSTOP);
  fs::copy(daemon.state_dir(), daemon.scratch.Path("copy"), fs::copy_options::recursive);
  while_running ? daemon.process().Signal(SIGCONT) : daemon.Start();

  daemon.Fill("c", 10, 20);
  const Delivered plain = ReadAll(client, "c");
  const std::vector<std::string> lost = {plain.tokens[10],
                                         plain.last_token,
                                         ReadAll(client, "c", {.shuffle = 7}).tokens[0],
                                         ReadAll(client, "c", {.epochs = 2}).tokens[0],
                                         ReadAll(client, "c", {.shard = Shard{1, 2}}).tokens[6],
                                         ReadAll(client, "c", {.where = "n < 3"}).last_token,
                                         VALUE(client.Pin("c"))};
  while (NumberOf(*cursor.Next()->example) < 9) {
  }
  const std::string early_commit = cursor.token();
  cursor.Next();

  daemon.Kill();
  fs::remove_all(daemon.state_dir());
  fs::rename(daemon.scratch.Path("copy"), daemon.state_dir());
  for (int start = 0; start < 2; ++start) {
    start == 0 ? daemon.Start() : daemon.Restart();
    daemon.Fill("c", 100 + start * 15, 115 + start * 15);
    for (const std::string& token : lost)
      CHECK_ERROR(client.Read("c", {.after = token}), kOutOfRange, "a restore");
    CHECK_ERROR(client.Get("c", {{plain.tokens[10]}}), kOutOfRange, "a restore");
    CHECK_ERROR(cursor.Commit(), kOutOfRange, "a restore");
  }
  REQUIRE_OK(client.Commit("c", "k", {{early_commit}}));
  CHECK(ReadAll(client, "c", {.after = plain.tokens[9]}).numbers == Sequence(100, 130));
  CHECK(ReadAll(client, "c", {.after = early.tokens[4]}).numbers ==
        Numbers(early.numbers.begin() + 5, early.numbers.end()));
}

TEST_CASE("A record keeps its token through restarts and every token resumes") {
  TestDaemon daemon;
  Client client = daemon.Connect();
  std::vector<std::string> tokens;
  for (int start = 0; start < 3; ++start, daemon.Restart()) {
    daemon.Fill("c", start * 3, start * 3 + 3);
    const std::vector<std::string> all = ReadAll(client, "c").tokens;
    CHECK(std::equal(tokens.begin(), tokens.end(), all.begin()));
    tokens = all;
  }
  for (int n = 0; n < 9; ++n) {
    CHECK(ReadAll(client, "c", {.after = tokens[n]}).numbers == Sequence(n + 1, 9));
    CHECK(VALUE(client.Get("c", {{tokens[n]}})).at(0).resumption_token() == tokens[n]);
  }
}

TEST_CASE("An append beside a flipped bit leaves it for a repair to correct") {
  TestDaemon daemon;
  daemon.Out({"append", "c"}, R"({"x":"NEEDLE"})");
  daemon.Stop();
  std::string file = ReadFile(daemon.state_dir() + "/store.db");
  file.at(file.find("NEEDLE")) ^= 1;
  daemon.scratch.Write("store/store.db", file);
  daemon.Start();
  daemon.Out({"append", "c"}, R"({"x":"next"})");
  daemon.Stop();
  CHECK_THAT(Maintain(daemon, {"--repair"}).err, Contains("dropped nothing"));
  daemon.Start();
  CHECK_THAT(daemon.Out({"read", "c"}), Contains("NEEDLE") && Contains("next"));
}

TEST_CASE("A restored folder that is copied over a killed daemon's does not inherit its WAL") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 10);
  daemon.Out({"backup", daemon.scratch.Path("backup")});
  daemon.Stop();
  REQUIRE(Maintain(daemon, {"--restore", daemon.scratch.Path("backup")}).status == 0);
  REQUIRE(daemon.Shell("cp -a store old").status == 0);
  daemon.Start();
  for (int n = 10; n < 15; ++n) daemon.Fill("c", n, n + 1);
  daemon.Kill();
  REQUIRE(daemon.Shell("cp -a old/. store/").status == 0);
  daemon.Start();
  CHECK(daemon.Out({"check"}) == "10 records in 1 collection are sound\n");
}

}  // namespace exampled
