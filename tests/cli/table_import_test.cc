#include <csignal>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

std::string NumberedCsv(int64_t begin, int64_t end) {
  std::string text = begin == 0 ? "n,note\n" : "";
  for (int64_t n = begin; n < end; ++n) text += fmt::format("{},\"row\n{}\"\n", n, n);
  return text;
}

Numbers NumbersIn(const TestDaemon& daemon, std::string_view collection = "c") {
  Client client = daemon.Connect();
  return ReadAll(client, collection).numbers;
}

// Runs a line of bash that must succeed, and returns its output.
std::string ShellOut(const TestDaemon& daemon, const std::string& line) {
  const Outcome outcome = daemon.Shell(line);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

}  // namespace

TEST_CASE("A table is known by its content whether it is compressed or piped or recoded") {
  const TestDaemon daemon;
  daemon.scratch.Write(
      "t", GENERATE("n,s\n0,é\n1,b\n", "{\"n\":0,\"s\":\"é\"}\n{\"n\":1,\"s\":\"b\"}\n"));
  const std::string line = GENERATE(
      "gzip <t >f; examplectl import c f", "zstd <t >f; examplectl import c f",
      "zstd <t | examplectl import c -", "examplectl import c <(iconv -f utf-8 -t utf-16 t)",
      "iconv -f utf-8 -t latin1 t | gzip >f; examplectl import c f --encoding windows-1252");
  ShellOut(daemon, line);
  CHECK(daemon.Out({"read", "c", "--format", "csv"}) == "\"n\",\"s\"\n0,\"é\"\n1,\"b\"\n");
}

TEST_CASE("A table that is cut short stores nothing") {
  const TestDaemon daemon;
  daemon.scratch.Write("t", NumberedCsv(0, 100'000));
  const Outcome outcome = daemon.Shell(
      GENERATE("gzip", "zstd") + std::string(" <t >z; head -c -20 z >f; examplectl import c f"));
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("cut short"));
  CHECK(daemon.Out({"list", "--json"}) == "[]\n");
}

TEST_CASE("A log whose last line was half written at one import goes on at the next") {
  const TestDaemon daemon;
  ShellOut(daemon, R"(printf 'n,v\n0,10\n1,2' >f; examplectl import c f; printf '1\n2,30\n' >>f)");
  CHECK_THAT(daemon.Shell("examplectl import c f").err, Contains("line 3 was still being written"));
  ShellOut(daemon, "examplectl import c f");
  CHECK(daemon.Out({"read", "c", "--format", "csv"}) == "\"n\",\"v\"\n0,10\n1,2\n1,21\n2,30\n");
  CHECK_THAT(daemon.Shell("sed -i 1s/v/w/ f; examplectl import c f").err, Contains("--again"));
}

TEST_CASE("A table's import goes on after a kill and after the file has grown") {
  TestDaemon daemon;
  const std::string path = daemon.scratch.Write("f", NumberedCsv(0, 200'000));
  Process import({"examplectl", "import", "c", path}, daemon.environment());
  WaitUntil([&] { return daemon.Connect().Count("c").value_or(0) > 0; });
  import.Signal(SIGKILL);
  daemon.Restart();
  daemon.scratch.Write("f", NumberedCsv(0, 200'010));
  daemon.Out({"import", "c", path});
  CHECK((NumbersIn(daemon) == Sequence(0, 200'010)));
  daemon.scratch.Write("f", "n,note\n5,other\n");
  CHECK_THAT(daemon.Ctl({"import", "c", path}).err, Contains("use --again"));
}

TEST_CASE("A column has one kind across files and across imports") {
  const TestDaemon daemon;
  const std::string whole = daemon.scratch.Write("a", "m\n18\n");
  const std::string fraction = daemon.scratch.Write("b", "{\"m\":18.5}\n");
  daemon.Out({"import", "c", whole, fraction});
  daemon.Out({"import", "c", "-"}, "m\n19\n");
  CHECK(daemon.Out({"read", "c", "--format", "csv"}) == "\"m\"\n18.0\n18.5\n19.0\n");
  daemon.Out({"import", "d", whole});
  CHECK_THAT(daemon.Ctl({"import", "d", fraction}).err,
             Contains("int in the records already there"));
}

TEST_CASE("A dry run shows the kinds and the first rows and stores nothing") {
  const TestDaemon daemon;
  const std::string path = daemon.scratch.Write("f", "id,at,m\nx,2026-01-01,1.5\n");
  CHECK(
      daemon.Out({"import", "c", path, "--dry-run", "--json", "--type", "at=time", "--token-field",
                  "id"}) ==
      R"({"columns":[{"name":"id","kind":"token","from":"option"},{"name":"at","kind":"time","from":"option"},)"
      R"({"name":"m","kind":"float","from":"file"}],"records":[{"token":"x","features":{"at":[1767225600000],"m":[1.5]}}]})"
      "\n");
  CHECK(daemon.Out({"list", "--json"}) == "[]\n");
}

TEST_CASE("A folder gives its data files in order and says what it leaves out") {
  const TestDaemon daemon;
  daemon.Fill("source", 0, 4);
  ShellOut(daemon,
           "mkdir -p set/1.0.0 spark/_temporary; cd set/1.0.0; examplectl export source "
           "test.tfrecord@1 --limit 1;"
           "examplectl export source train.tfrecord@2 --where 'n > 0'; echo '{}' "
           ">dataset_info.json; echo cat >label.labels.txt;"
           "cd ../../spark; printf 'n\\n1\\n' >part-00001.csv; printf 'n\\n0\\n' | gzip "
           ">part-00000.csv.gz; touch _SUCCESS;"
           "echo x >.part-00001.csv.crc; cp part-00001.csv _temporary; echo Hello >README.md");
  const Outcome sets = daemon.Shell("examplectl import c set");
  CHECK(NumbersIn(daemon) == Sequence(0, 4));
  CHECK_THAT(sets.err, Contains("dataset_info.json") && Contains("set/1.0.0/train.tfrecord@2"));
  ShellOut(daemon, "examplectl import d spark && examplectl import d spark");
  CHECK(NumbersIn(daemon, "d") == Sequence(0, 2));
}

TEST_CASE("Files whose records are no examples are refused unless the user insists") {
  SKIP_UNLESS(!SharedPath("").empty(), "the corpus is not here");
  const TestDaemon daemon;
  const auto [name, kind] = GENERATE(table<std::string, std::string>({
      {"events/pytorch_graph.tfevents", "a TensorBoard event file"},
      {"tfrecord/ranking_elwc.tfrecord", "ranking lists"},
  }));
  const std::string path = SharedPath("corpus/" + name);
  CHECK_THAT(daemon.Ctl({"import", "c", path, "--skip-invalid"}).err,
             Contains(kind) && Contains("--force"));
  CHECK(daemon.Out({"list", "--json"}) == "[]\n");
  daemon.Out({"import", "c", path, "--force"});
  CHECK(daemon.Out({"count", "c"}) != "0\n");
}

TEST_CASE("Append warns once of a changed kind and of a number that float32 spoils") {
  const TestDaemon daemon;
  CHECK(daemon.Ctl({"append", "c"}, R"({"m":18,"big":1.5e10,"exact":33554432.0})")
            .err.find("exact") == std::string::npos);
  const Outcome outcome =
      daemon.Ctl({"append", "c"}, R"({"m":18.7,"t":1767225600.5} {"m":1.5,"t":1767225601.5})");
  CHECK(outcome.status == 0);
  REQUIRE(Lines(outcome.err).size() == 2);
  CHECK_THAT(outcome.err, Contains(R"("m" was int64 and is now float)") &&
                              Contains(R"("t" has a number that float32)"));
  CHECK(daemon.Shell("examplectl read c --where 'has(t)' | examplectl append d").err.empty());
}

TEST_CASE("Append encodes the arrays and feature lists of the schema") {
  const TestDaemon daemon;
  daemon.Out(
      {"schema", "set", "c", "-"},
      "feature_map { key: 'a' value { array { dtype: DT_INT16 shape { dim { size: 2 } } } } }"
      "feature_list_map { key: 's' value { fixed_len_feature { dtype: DT_FLOAT shape {} } } }");
  daemon.Out({"append", "c"}, R"({"a":[-1,300],"s":[1,2.5]})");
  ShellOut(daemon, "examplectl read c >copy; examplectl append c copy");
  const std::string row = R"("[-1,300]","[[1.0],[2.5]]")"
                          "\n";
  CHECK(daemon.Out({"read", "c", "--format", "csv"}) == "\"a\",\"s\"\n" + row + row);
  CHECK_THAT(daemon.Out({"read", "c", "--tensors"}),
             Contains(R"("a:values":{"dtype":"DT_INT16","shape":[2,2],"values":[-1,300,-1,300]})"));
  CHECK(daemon.Out({"schema", "infer", "c"}) == daemon.Out({"schema", "show", "c"}));
  CHECK_THAT(daemon.Out({"describe", "c"}), Contains("2 steps of 1"));
  CHECK_THAT(daemon.Ctl({"append", "c"}, R"({"a":[1],"s":[]})").err,
             Contains("an array of int16[2]"));
}

TEST_CASE("CSV is read through a cursor with all its columns and committed once") {
  const TestDaemon daemon;
  daemon.Out({"append", "c"}, R"({"a":1} {"b":"-x"})");
  const Outcome outcome = daemon.Ctl({"read", "c", "--format", "csv", "--cursor", "k", "--commit"});
  CHECK(outcome.out == "\"a\",\"b\"\n1,\n,\"'-x\"\n");
  CHECK_THAT(outcome.err, Contains("formula"));
  CHECK(daemon.Out({"read", "c", "--format", "csv", "--cursor", "k"}).empty());
}

}  // namespace exampled
