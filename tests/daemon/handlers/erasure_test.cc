#include <zstd.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <set>
#include <thread>

#include "tests/support/daemon.h"
#include "tests/support/raw_client.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

// Returns the text that marks record `n`. It has the number twice, because a page may end inside a
// number, and the page's checksum may then complete it as another record's.
std::string Secret(int64_t n) { return fmt::format("secret:{0}={0};", n); }

// Returns a file's bytes, its pages joined, and what each Zstandard frame in either decompresses
// to. Joining leaves out the eight bytes of each page that SQLite and the checksum take.
std::string WithFramesDecompressed(const std::string& file) {
  constexpr size_t kPage = 8192;
  std::string joined;
  for (size_t page = 0; page + kPage <= file.size(); page += kPage)
    joined.append(file, page + 4, kPage - 8);
  std::string all = file + joined;
  std::string frame(1 << 16, 0);
  for (const std::string* bytes : {&file, &std::as_const(joined)}) {
    for (size_t at = 0; (at = bytes->find("\x28\xb5\x2f\xfd", at)) != std::string::npos; ++at) {
      size_t size = ZSTD_findFrameCompressedSize(&(*bytes)[at], bytes->size() - at);
      if (ZSTD_isError(size) == 0)
        size = ZSTD_decompress(frame.data(), frame.size(), &(*bytes)[at], size);
      if (ZSTD_isError(size) == 0) all.append(frame, 0, size);
    }
  }
  return all;
}

// Returns each N for which Secret(N) appears in a file of the store, compressed or not.
std::set<int64_t> SecretsInFiles(const TestDaemon& daemon) {
  std::set<int64_t> found;
  for (const auto& file : std::filesystem::directory_iterator(daemon.state_dir())) {
    const std::string bytes =
        file.is_regular_file() ? WithFramesDecompressed(ReadFile(file.path())) : "";
    for (size_t at = 0; (at = bytes.find("secret:", at)) != std::string::npos; ++at) {
      const int64_t number = std::strtol(&bytes[at + 7], nullptr, 10);
      if (std::string_view(bytes).substr(at).starts_with(Secret(number))) found.insert(number);
    }
  }
  return found;
}

uint64_t StoreBytes(Client& client) { return client.GetStatus()->store_bytes; }

}  // namespace

TEST_CASE(
    "Repeated scattered erasures among 20000 small records leave no trace with readers connected") {
  const bool compress = GENERATE(false, true);
  const TestDaemon daemon(fmt::format("[collections.c]\ncompress = {}", compress));
  Client client = daemon.Connect();
  std::mt19937 random(1);
  Writer writer = VALUE(client.NewWriter("c", {.max_queued_bytes = 20'000}));
  for (int n = 0; n < 20'000; ++n) {
    const std::string text = Secret(n) + std::string(random() % 150, '.');
    writer
        .Append({ExampleBuilder().Int64("n", n).Bytes("text", text).Build(), fmt::format("t{}", n)})
        .IgnoreError();
  }
  REQUIRE_OK(writer.Flush());
  Reader follower = VALUE(client.Read("c", {.follow = true}));
  REQUIRE(SecretsInFiles(daemon).size() > (compress ? 10'000 : 19'900));
  // A page can end inside one of these, but not inside both.
  REQUIRE((daemon.StoreHolds(Secret(10'000)) || daemon.StoreHolds(Secret(10'001))) == !compress);
  for (const int buckets : {50, 7, 3, 11, 2, 5}) {
    const std::string where = fmt::format("bucket(n, {}) == 1", buckets);
    const Numbers should_remove = ReadAll(client, "c", {.where = where}).numbers;
    REQUIRE(!should_remove.empty());
    CHECK(VALUE(client.Erase("c", {.where = where, .dry_run = true})) == should_remove.size());
    CHECK(VALUE(client.Erase("c", {.where = where})) == should_remove.size());
    const Numbers left = ReadAll(client, "c").numbers;
    Numbers traces;
    std::ranges::set_difference(SecretsInFiles(daemon), left, std::back_inserter(traces));
    CAPTURE(compress, where);
    CHECK(traces == Numbers{});
    CHECK(VALUE(client.Count("c")) == std::ssize(left));
  }
  CHECK(VALUE(client.Check()).problems.empty());
}

TEST_CASE("The store shrinks by itself after nearly all records are erased") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  const uint64_t empty = StoreBytes(client);
  daemon.Fill("c", 0, 100'000, 100);
  REQUIRE_OK(client.Erase("c", {.where = "bucket(n, 100) != 0"}));
  const uint64_t live = VALUE(client.List()).at(0).bytes;
  WaitUntil([&] { return StoreBytes(client) < empty + live * 5 / 2; });
  const Selection selection{.shuffle = 1, .epochs = 10, .where = "n < 5000"};
  CHECK(VALUE(client.Count("c", selection, CountLevel::kScan)) ==
        std::ssize(ReadAll(client, "c", selection).numbers));
}

TEST_CASE("A shuffle in progress skips erased records and says how many it missed") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 100);
  const Delivered whole = ReadAll(client, "c", {.cursor = "k", .shuffle = 7});
  REQUIRE_OK(client.Commit("c", "k", {{whole.tokens[29]}}));
  const std::string plain = ReadAll(client, "c").tokens[44];
  REQUIRE(VALUE(client.Erase("c", {.where = "n >= 40 and n < 60 or n > 90"})) == 29);
  Numbers rest(whole.numbers.begin() + 30, whole.numbers.end());
  const size_t erased =
      std::erase_if(rest, [](int64_t n) { return (n >= 40 && n < 60) || n > 90; });
  CHECK(VALUE(client.Count("c", {.cursor = "k"})) == kUnknownCardinality);
  CHECK(VALUE(client.Count("c", {.cursor = "k"}, CountLevel::kModerate)) == std::ssize(rest));
  const Delivered resumed = ReadAll(client, "c", {.cursor = "k"});
  CHECK(resumed.numbers == rest);
  CHECK(resumed.missed == erased);
  CHECK_THAT(daemon.Ctl({"read", "c", "--after", plain}).err, Contains("missed 24 records"));
  CHECK_ERROR(client.Get("c", {{plain}}), kNotFound, "erased");
}

TEST_CASE("Erasing all forgets cursors' states and fences their readers and keeps imports out") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Out({"append", "seed"}, "{\"text\":\"a secret\"}\n");
  REQUIRE(
      daemon.Shell("examplectl export seed f; examplectl delete seed --yes; examplectl import c f")
          .status == 0);
  Reader reader = VALUE(client.Read("c", {.cursor = "k", .follow = true}));
  REQUIRE(reader.Next() != nullptr);
  REQUIRE_OK(reader.Commit("learnt weights"));
  REQUIRE(daemon.StoreHolds("learnt weights"));
  CHECK(daemon.Ctl({"erase", "c", "--yes"}).status == 2);
  CHECK(daemon.Ctl({"erase", "c", "--all"}).status == 1);
  CHECK(daemon.Out({"erase", "c", "--all", "--dry-run"}) == "would erase 1 record\n");
  CHECK(daemon.Out({"erase", "c", "--all", "--yes"}) == "erased 1 record\n");
  CHECK(!daemon.StoreHolds("a secret"));
  CHECK(!daemon.StoreHolds("learnt weights"));
  CHECK_ERROR(reader.Commit("learnt weights"), kAborted, "fenced out");
  CHECK(reader.Next() == nullptr);
  CHECK(!VALUE(client.Read("c", {.cursor = "k"})).cursor_state());
  CHECK_THAT(daemon.Shell("examplectl import c f").out, Contains("stored 0 records"));
}

TEST_CASE("An erasure does not wait for a backup and leaves no trace beside it") {
  const TestDaemon daemon;
  daemon.Fill("bulk", 0, 200, 40'000);
  daemon.Out({"append", "c"}, "{\"text\":\"a secret\"}\n");
  RawClient backup(daemon.socket());
  REQUIRE(backup.Call("id: 1 backup {}").has_backup_part());
  daemon.Out({"erase", "c", "--where", "has(text)", "--yes"});
  CHECK(!daemon.StoreHolds("a secret"));
  wire::Reply reply;
  while ((reply = backup.Receive()).has_backup_part()) {
  }
  CHECK_ERROR(reply, kAborted, "overtaken by an erasure");
}

TEST_CASE("Retention removes the oldest records of configured collections and gives space back") {
  TestDaemon daemon(
      "[collections.sized]\nmax_bytes = '1MB'\n[collections.aged]\nmax_age = '200ms'\n");
  Client client = daemon.Connect();
  daemon.Fill("kept", 0, 10);
  daemon.Fill("aged", 0, 100);
  daemon.Fill("sized", 0, 500, 39'950);
  WaitUntil(
      [&] { return client.Count("aged").value() == 0 && client.Count("sized").value() == 25; });
  WaitUntil([&] { return StoreBytes(client) < 2'000'000; });
  CHECK(ReadAll(client, "sized").numbers == Sequence(475, 500));
  CHECK(VALUE(client.Count("kept")) == 10);
  CHECK(VALUE(client.Check()).problems.empty());
}

TEST_CASE("Below the floor of free disk appends are refused while reads and erasure go on") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  daemon.Reload("min_free_disk = '900000TB'");
  CHECK_ERROR(client.Append("c", {{RecordView{""}}}), kResourceExhausted, "min_free_disk");
  Writer writer = VALUE(client.NewWriter("c"));
  REQUIRE_OK(writer.TryAppend({NumberedExample(10)}));
  CHECK_ERROR(writer.Flush(), kResourceExhausted, "disk is full");
  CHECK(VALUE(client.Erase("c", {.where = "n < 5"})) == 5);
  CHECK(Lines(daemon.Out({"read", "c", "--cursor", "k", "--commit"})).size() == 5);
  // A producer that may never wait cannot flush, so the writer recovers by itself.
  daemon.Reload("");
  WaitUntil([&] { return writer.TryAppend({NumberedExample(11)}).ok(); });
  REQUIRE_OK(writer.Flush());
  CHECK(ReadAll(client, "c").numbers == Sequence(5, 12));
}

TEST_CASE("Erased records leave a batch that was still being filled") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 5);
  TensorReader reader = VALUE(client.ReadTensors(
      "c", {.follow = true}, {.batch_records = 3, .schema = VALUE(client.InferSchema("c"))}));
  REQUIRE(reader.Next() != nullptr);
  REQUIRE(VALUE(client.Erase("c", {.where = "n == 3"})) == 1);
  daemon.Fill("c", 5, 7);
  const std::span<const int64_t> numbers = reader.Next()->tensors[0].int64s();
  CHECK(Numbers(numbers.begin(), numbers.end()) == Numbers{4, 5, 6});
  CHECK(reader.missed() == 1);
}

TEST_CASE(
    "The sender of a correction under an erased record's token is told that it is not stored") {
  const TestDaemon daemon;
  daemon.Out({"append", "c"}, R"({"token":"t","n":1} {"token":"u","n":2})");
  daemon.Out({"erase", "c", "--where", "n == 1", "--yes"});
  const Outcome outcome =
      daemon.Ctl({"append", "c", "--json"}, R"({"token":"t","n":3} {"token":"u","n":2})");
  CHECK(outcome.out == "{\"stored\":0,\"duplicates\":2,\"skipped\":0}\n");
  CHECK_THAT(outcome.err, Contains("1 record was not stored") && Contains("erased"));

  std::string told;
  Client client = daemon.Connect({.on_notice = [&](std::string_view text) { told = text; }});
  CHECK(VALUE(client.Append("c", {{RecordView{"", "t"}}})).duplicates == 1);
  CHECK_THAT(told, Contains("erased"));
}

TEST_CASE("An endless read fails once its whole range has gone and its cursor then moves on") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 10);
  Reader plain = VALUE(client.Read("c", {.shuffle = 7, .epochs = kForever}));
  Reader cursor = VALUE(client.Read("c", {.cursor = "k", .epochs = kForever}));
  REQUIRE_OK(client.Erase("c", {.where = "n < 10"}));
  for (Reader* reader : {&plain, &cursor}) {
    while (reader->NextBatch()) {
    }
    CHECK_ERROR(reader->status(), kNotFound, "expired or been erased");
    CHECK(!reader->finished());
  }
  CHECK(ReadAll(client, "c", {.cursor = "k"}).missed == 0);
  daemon.Fill("c", 10, 12);
  CHECK(ReadAll(client, "c", {.cursor = "k"}, {.limit = 4}).numbers == Numbers{10, 11, 10, 11});
}

TEST_CASE("One collection's long expiry does not delay that of another") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("a-large", 0, 400'000);
  daemon.Fill("b-small", 0, 1);
  // Expiring the large collection takes about 200 steps, and the small one takes one.
  daemon.Reload("[collections.a-large]\nmax_bytes = 1\n[collections.b-small]\nmax_bytes = 1");
  std::vector<CollectionInfo> list;
  do {
    list = VALUE(client.List());
  } while (list[0].records != 0 && list[1].records != 0);
  CHECK(list[1].records == 0);
}

TEST_CASE("A deletion ends although imports keep other collections expiring") {
  const TestDaemon daemon("[collections.a]\nmax_bytes = '1MB'\n[collections.b]\nmax_bytes = '1MB'");
  Client client = daemon.Connect();
  std::vector<Writer> writers;
  for (const char* name : {"a", "b"}) writers.push_back(VALUE(client.NewWriter(name)));
  std::vector<std::jthread> imports;
  imports.reserve(writers.size());
  for (Writer& writer : writers) {
    imports.emplace_back([&writer, example = ExampleOfSize(40'000)](const std::stop_token& stop) {
      while (!stop.stop_requested() && writer.Append({example}).ok()) {
      }
    });
  }
  WaitUntil([&] { return writers[0].counts().stored > 500; });
  for (int i = 0; i < 5; ++i) {
    daemon.Fill("c", 0, 1);
    CHECK(VALUE(client.Delete("c")) == 1);
  }
}

TEST_CASE("An endless read is told once all the records that its filter matched have gone") {
  const TestDaemon daemon;
  std::string told;
  Client client = daemon.Connect({.on_notice = [&](std::string_view text) { told = text; }});
  daemon.Fill("c", 0, 100);
  Reader reader = VALUE(client.Read("c", {.shuffle = 7, .epochs = kForever, .where = "n < 1"}));
  for (int i = 0; i < 500; ++i) REQUIRE(reader.Next() != nullptr);
  REQUIRE(told.empty());
  REQUIRE_OK(client.Erase("c", {.where = "n < 1"}));
  while (told.empty()) REQUIRE(reader.NextBatch());
  CHECK_THAT(told, Contains("matched nothing in a whole epoch"));
}

}  // namespace exampled
