#include <csignal>
#include <filesystem>

#include "base/bytes.h"
#include "formats/json/json.h"
#include "formats/tfrecord/tfrecord.h"
#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

std::string TfRecords(int64_t begin, int64_t end, size_t padding = 0) {
  std::string file;
  for (int64_t n = begin; n < end; ++n) AppendTfRecord(NumberedExample(n, padding), file);
  return file;
}

std::string TfRecordOf(std::string_view data) {
  std::string file;
  AppendTfRecord(data, file);
  return file;
}

std::string Report(int64_t stored, int64_t skipped = 0) {
  return fmt::format("{{\"stored\":{},\"duplicates\":0,\"skipped\":{}}}\n", stored, skipped);
}

Numbers Stored(const TestDaemon& daemon, std::string_view collection = "c") {
  Client client = daemon.Connect();
  return ReadAll(client, collection).numbers;
}

}  // namespace

TEST_CASE("Every real TFRecord file imports and reads back as TensorFlow reads it") {
  SKIP_UNLESS(!SharedPath("").empty(), "the corpus is not here");
  const TestDaemon daemon;
  const JsonValue expected = VALUE(ParseJson(ReadFile(SharedPath("corpus/expected.json"))));
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(SharedPath("corpus/tfrecord"))) {
    const std::string name = file.path().filename();
    CAPTURE(name);
    const JsonValue& facts = expected["tfrecord/" + name];
    const int64_t refused = *facts["over_limit"].AsInt() + *facts["not_examples"].AsInt();
    const int64_t stored = *facts["records"].AsInt() - refused;
    CHECK(daemon.Out({"import", name, file.path(), "--skip-invalid", "--force", "--json"}) ==
          Report(stored, refused));
    CHECK(daemon.Out({"count", name}) == fmt::format("{}\n", stored));
    CHECK(std::ssize(Lines(daemon.Out({"read", name}))) == stored);
    ++files;
    // The expected digest also covers records that are not examples, which are never stored.
    if (*facts["not_examples"].AsInt() != 0) continue;
    std::string digested;
    auto reader = VALUE(TfRecordReader::Open(
        Input::FromBytes(daemon.Out({"read", name, "--format", "tfrecord"})), kMaxExampleBytes));
    while (reader.Next()) {
      AppendFixed(reader.record().length, digested);
      digested += reader.record().data;
    }
    CHECK(Run({"sha256sum"}, digested).out.substr(0, 64) == facts["sha256_within_limit"].text());
  }
  CHECK(files >= 18);
}

TEST_CASE("The same import again stores only what the file has gained") {
  const TestDaemon daemon;
  const std::string path = daemon.scratch.Write("f", TfRecords(0, 5));
  CHECK(daemon.Out({"import", "c", path, "--json"}) == Report(5));
  CHECK(daemon.Out({"import", "c", daemon.scratch.Path("store/../f"), "--json"}) == Report(0));
  daemon.scratch.Write("f", TfRecords(0, 8));
  CHECK(daemon.Out({"import", "c", path, "--json"}) == Report(3));
  for (const std::string& changed : {TfRecords(1, 20), TfRecords(0, 7)}) {
    daemon.scratch.Write("f", changed);
    const Outcome outcome = daemon.Ctl({"import", "c", path});
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains("use --again"));
  }
  CHECK(daemon.Out({"import", "c", path, "--again", "--json"}) == Report(7));
  CHECK(Stored(daemon) == Sequence(0, 8) + Sequence(0, 7));
  daemon.Out({"delete", "c", "--yes"});
  CHECK(daemon.Out({"import", "c", path, "--json"}) == Report(7));
}

TEST_CASE("Equal records are all kept unless a source names them as the same") {
  const TestDaemon daemon;
  const std::string file = TfRecords(0, 2) + TfRecords(0, 2);
  const std::string a = daemon.scratch.Write("[a,b]", file);
  const std::string b = daemon.scratch.Write("b", file);
  CHECK(daemon.Out({"import", "c", a, b, "-", "--json"}, file) == Report(12));
  CHECK(daemon.Out({"import", "c", "-", "--source", "s", "--json"}, file) == Report(4));
  CHECK(daemon.Out({"import", "c", a, b, "--source", "s", "--json"}) == Report(4));
}

TEST_CASE("An import that is killed part-way is finished by running it again") {
  TestDaemon daemon;
  const std::string file = TfRecords(0, 3000, 1000);
  Process import({"examplectl", "import", "c", "-", "--source", "s"}, daemon.environment());
  import.Write(file.substr(0, file.size() / 2));
  WaitUntil([&] { return daemon.Connect().Count("c").value_or(0) > 0; });
  import.Signal(SIGKILL);
  daemon.Restart();
  daemon.Out({"import", "c", "-", "--source", "s"}, file);
  CHECK((Stored(daemon) == Sequence(0, 3000)));
}

TEST_CASE("An import stops at a bad record and names it or skips it when asked") {
  const TestDaemon daemon;
  std::string flipped = TfRecords(9, 10);
  flipped[14] ^= 1;
  const auto [bad, cause] = GENERATE_COPY(table<std::string, std::string>({
      {TfRecordOf(ExampleOfSize(51'201)), "is 51,201 bytes; the limit is 51,200"},
      {TfRecordOf("\x0a\x7f"), "is not a valid tf.Example"},
      {flipped, "damaged"},
  }));
  const std::string path = daemon.scratch.Write("f", TfRecords(0, 3) + bad + TfRecords(3, 5));
  const Outcome stopped = daemon.Ctl({"import", "c", path});
  CHECK(stopped.status == 1);
  CHECK_THAT(stopped.err,
             Contains(fmt::format("{}: record 3 at byte {}", path, TfRecords(0, 3).size())) &&
                 Contains(cause) && Contains("--skip-invalid"));
  CHECK(Stored(daemon) == Sequence(0, 3));
  CHECK(daemon.Out({"import", "c", path, "--skip-invalid", "--json"}) == Report(2, 1));
  CHECK(Stored(daemon) == Sequence(0, 5));
}

TEST_CASE("A cut file fails with its whole records stored and can be completed later") {
  const TestDaemon daemon;
  const std::string file = TfRecords(0, 4);
  const std::string path = daemon.scratch.Write("f", file.substr(0, file.size() - 3));
  const Outcome outcome = daemon.Ctl({"import", "c", path, "--skip-invalid"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("record 3 at byte") && Contains("3 new records"));
  daemon.scratch.Write("f", file);
  CHECK(daemon.Out({"import", "c", path, "--json"}) == Report(1));
}

TEST_CASE("A missing or mistaken file stores nothing") {
  const TestDaemon daemon;
  const std::string good = daemon.scratch.Write("f-00000-of-00002", TfRecords(0, 4));
  CHECK_THAT(daemon.Ctl({"import", "c", good, "typo"}).err, Contains("typo: No such file"));
  CHECK_THAT(daemon.Ctl({"import", "c", daemon.scratch.Path("f@2")}).err,
             Contains("f-00001-of-00002"));
  CHECK_THAT(
      daemon
          .Ctl({"import", "c",
                daemon.scratch.Write("t", std::string("PAR1\x15\x04\x15\x30\x15\x2e\x4c\x15\x06"))})
          .err,
      Contains("python -m exampled import"));
  CHECK(daemon.Out({"list", "--json"}) == "[]\n");
}

TEST_CASE("Exported shards import again in the same order") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 11);
  const std::string path = daemon.scratch.Path(GENERATE("out@3", "out@20", "out@2.gz", "out"));
  const JsonValue report =
      VALUE(ParseJson(daemon.Out({"export", "c", path, "--where", "n < 10", "--json"})));
  CHECK(report["records"].AsInt() == 10);
  daemon.Out({"import", "copy", path});
  CHECK(Stored(daemon, "copy") == Sequence(0, 10));
  daemon.Fill("c", 11, 12);
  CHECK(daemon.Out({"count", "c", "--after", report["token"].text()}) == "1\n");
}

TEST_CASE("An export that fails leaves no file and commits nothing") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 100, 5000);
  const Outcome outcome = daemon.Shell(
      "mkdir out; trap '' XFSZ; ulimit -f 100; examplectl export c out/f@2 --cursor k --commit");
  CHECK(outcome.status == 1);
  CHECK(std::filesystem::is_empty(daemon.scratch.Path("out")));
  CHECK_THAT(daemon.Out({"export", "c", daemon.scratch.Path("out/f"), "--cursor", "k", "--commit"}),
             Contains("100 records"));
  CHECK(daemon.Out({"count", "c", "--cursor", "k"}) == "0\n");
}

TEST_CASE("An import that runs out of sources says where it stopped") {
  const TestDaemon daemon("[collections.c]\nmax_source_bytes = '300B'");
  daemon.Fill("seed", 0, 1);
  const Outcome outcome =
      daemon.Shell("for f in a b c; do examplectl export seed $f; done; examplectl import c a b c");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("max_source_bytes") && Contains("The input before"));
}

}  // namespace exampled
