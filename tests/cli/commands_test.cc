#include <csignal>

#include "formats/json/json.h"
#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {

TEST_CASE("JSON Lines as people save them give the same records") {
  const TestDaemon daemon;
  const std::string input = GENERATE(
      "{\"token\":\"a\",\"x\":1}\n{\"token\":\"b\",\"x\":[0.5,2]}\n",
      "\xef\xbb\xbf{\"token\":\"a\",\"x\":1}\r\n\r\n{\"token\":\"b\",\"x\":[0.5,2]}",
      "[\n {\"token\":\"a\",\"x\":1},\n {\"token\":\"b\",\"features\":{\"x\":[0.5,2]}}\n]\n");
  CHECK(daemon.Out({"append", "c", "--json"}, input) ==
        "{\"stored\":2,\"duplicates\":0,\"skipped\":0}\n");
  CHECK(daemon.Out({"append", "c"}, input) == "stored 0 records, 2 duplicates, 0 skipped\n");
  CHECK(daemon.Out({"read", "c"}) ==
        "{\"token\":\"a\",\"features\":{\"x\":[1]}}\n{\"token\":\"b\",\"features\":{\"x\":[0.5,2.0]"
        "}}\n");
}

TEST_CASE("Append stops at a bad line and names it or skips it when asked") {
  const TestDaemon daemon;
  const std::string bad =
      GENERATE(std::string("{\"x\":"), "{\"x\":[1,\"a\"]}", "{\"id\":1,\"x\":9}",
               "{\"x\":\"" + std::string(60'000, 'x') + "\"}");
  const std::string input = "{\"id\":1,\"x\":1}\n\n" + bad + "\n{\"id\":2,\"x\":2}\n";
  const Outcome stopped = daemon.Ctl({"append", "c", "--token-field", "id"}, input);
  CHECK(stopped.status == 1);
  CHECK_THAT(stopped.err,
             Contains("standard input") && Contains("line 3") && Contains("1 new record"));
  CHECK(daemon.Out({"append", "c", "--token-field", "id", "--skip-invalid"}, input) ==
        "stored 1 record, 1 duplicate, 1 skipped\n");
}

TEST_CASE("A line on an open pipe is stored promptly and reaches a follower") {
  const TestDaemon daemon;
  Process follow({"examplectl", "read", "c", "--follow"}, daemon.environment());
  Process append({"examplectl", "append", "c"}, daemon.environment());
  for (size_t lines = 1; lines <= 3; ++lines) {
    append.Write("{\"x\":1}\n");
    WaitUntil([&] { return Lines(follow.out()).size() == lines; });
  }
  append.Signal(SIGTERM);
  WaitUntil([&] { return !append.Running(); });
  const Outcome outcome = append.Wait();
  CHECK(outcome.status == 128 + SIGTERM);
  CHECK_THAT(outcome.out, Contains("stored 3 records"));
}

TEST_CASE("A read into head ends quietly even if it follows") {
  const TestDaemon daemon;
  daemon.Fill("big", 0, 50'000);
  daemon.Fill("small", 0, 1);
  const Outcome outcome =
      daemon.Shell("examplectl read big | head -1; examplectl read small --follow | head -1");
  CHECK(outcome.status == 0);
  CHECK(Lines(outcome.out).size() == 2);
  CHECK(outcome.err.empty());
}

TEST_CASE("Reading into append copies a collection with its producers' tokens") {
  const TestDaemon daemon;
  daemon.Out(
      {"append", "c"},
      "{\"token\":{\"b64\":\"/wA=\"},\"x\":9007199254740993}\n{\"y\":{\"float\":[\"NaN\"]}}\n");
  REQUIRE(daemon.Shell("examplectl read c --cursor k | examplectl append copy").status == 0);
  CHECK(daemon.Out({"read", "copy", "--format", "tfrecord"}) ==
        daemon.Out({"read", "c", "--format", "tfrecord"}));
  CHECK_THAT(daemon.Out({"read", "copy", "--after-b64", "/wA="}),
             Contains("NaN") && !Contains("9007199254740993"));
  CHECK_THAT(daemon.Out({"get", "copy", "--b64", "/wA="}), Contains("9007199254740993"));
}

TEST_CASE("A shell script can keep its place by a saved token or by a cursor with state") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 10);
  const Outcome outcome = daemon.Shell(R"sh(
    examplectl read c --shuffle 7 --limit 4 --save-token t | wc -l
    examplectl count c --after "$(cat t)"
    examplectl read c --cursor k --shuffle 7 --limit 3 --save-token t | wc -l
    echo weights | examplectl cursor commit c k "$(cat t)" --state -
    examplectl read c --cursor k --commit --save-state s | wc -l
    cat s
    examplectl read c --cursor k --commit | wc -l
    examplectl read c --after "$(examplectl pin c --shuffle 1)" --shard 1/3 | wc -l)sh");
  CHECK(outcome.err.empty());
  CHECK(outcome.out == "4\n6\n3\n7\nweights\n0\n3\n");
  const JsonValue cursor = VALUE(ParseJson(daemon.Out({"cursor", "list", "c", "--json"})))[0];
  CHECK(cursor["behind"].AsInt() == 0);
  CHECK(cursor["options"]["shuffle"].AsInt() == 7);
  CHECK_THAT(daemon.Out({"cursor", "list", "c"}), Contains("--shuffle 7"));
  daemon.Out({"cursor", "delete", "c", "k"});
  CHECK(daemon.Out({"cursor", "list", "c", "--json"}) == "[]\n");
}

TEST_CASE("Reports come as a table or as JSON") {
  const TestDaemon daemon;
  daemon.Out({"append", "c"},
             "{\"x\":1,\"lang\":\"en\"}\n{\"x\":4,\"lang\":\"en\",\"e\\u001b[2J\":[0.5,1.5]}\n");
  CHECK(daemon.Out({"count", "c", "--json"}) == "{\"cardinality\":2}\n");
  CHECK(daemon.Out({"count", "c", "--where", "x > 1"}) == "unknown\n");
  CHECK(daemon.Out({"count", "c", "--where", "x > 1", "--scan"}) == "1\n");
  CHECK(daemon.Out({"count", "c", "--follow"}) == "infinite\n");
  CHECK(daemon.Out({"count", "c", "--since", "2020-01-01", "--until", "2020-01-02T10:00:00Z"}) ==
        "0\n");
  CHECK(VALUE(ParseJson(daemon.Out({"list", "--json"})))[0]["records"].AsInt() == 2);
  CHECK(VALUE(ParseJson(daemon.Out({"status", "--json"})))["pid"].AsInt() ==
        daemon.process().pid());
  CHECK_THAT(daemon.Out({"status"}), Contains("2 records in 1 collection"));
  CHECK(VALUE(ParseJson(daemon.Out({"describe", "c", "--json"})))["features"]["x"]["int64"]["mean"]
            .AsDouble() == 2.5);
  CHECK_THAT(daemon.Out({"describe", "c"}), Contains("1..4, mean 2.5") && Contains("\"en\" 100%") &&
                                                Contains("50.0%") && !Contains("\x1b"));
}

TEST_CASE("Delete needs a yes") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 2);
  const Outcome refused = daemon.Ctl({"delete", "c"}, "y\n");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains("--yes"));
  CHECK(daemon.Out({"delete", "c", "--yes"}) == "deleted 2 records\n");
  CHECK_THAT(daemon.Ctl({"read", "c"}).err, Contains("there is no collection \"c\""));
}

TEST_CASE("A wrong call exits 2 and says what is wrong without a daemon") {
  const auto [line, message] = GENERATE(table<std::string, std::string>({
      {"", "Commands"},
      {"raed c", "did not expect \"raed\""},
      {"read", "COLLECTION is required"},
      {"read 'a b'", "not a valid collection name"},
      {"read c --limit -1", "--limit must be a whole number"},
      {"read c --after ''", "--after must not be empty"},
      {"read c --shard 2/2", "--shard must be I/N"},
      {"read c --since 01/02/2026", "--since must be an age"},
      {"read c --where 'x =='", "column 5"},
      {"read c --commit", "--commit needs --cursor"},
      {"cursor", "commit"},
  }));
  const Outcome outcome = Run({"bash", "-c", "examplectl " + line});
  CAPTURE(line);
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, Contains(message));
}

TEST_CASE("With no daemon a command fails and names the socket") {
  const Scratch scratch;
  const Outcome outcome = Run({"examplectl", "list", "--socket", scratch.Path("s")});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("no daemon is listening at " + scratch.Path("s")));
}

TEST_CASE("Records that could not be written out are not committed") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 3);
  CHECK(daemon.Shell("examplectl read c --cursor k --commit >&-").status == 1);
  CHECK(daemon.Out({"count", "c", "--cursor", "k"}) == "3\n");
}

TEST_CASE("Append reports a refusal without waiting for its input to end") {
  const TestDaemon daemon;
  Process append({"examplectl", "append", "c"}, daemon.environment());
  append.Write("{\"token\":\"t\",\"x\":1}\n{\"token\":\"t\",\"x\":2}\n");
  WaitUntil([&] { return !append.Running(); });
  CHECK_THAT(append.Wait().err, Contains("line 2"));
}

TEST_CASE("A cursor says that newer records wait for its end token") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 3);
  const std::string last =
      Lines(daemon.Out({"read", "c", "--cursor", "k", "--shuffle", "1"})).back();
  daemon.Out({"cursor", "commit", "c", "k", VALUE(ParseJson(last))["token"].text()});
  daemon.Fill("c", 3, 7);
  CHECK_THAT(daemon.Ctl({"read", "c", "--cursor", "k", "--commit"}).err,
             Contains("4 newer records"));
  CHECK(Lines(daemon.Out({"read", "c", "--cursor", "k"})).size() == 4);
}

TEST_CASE("Describe shows the values of every kind that a feature has") {
  const TestDaemon daemon;
  daemon.Out({"append", "c"}, R"({"x":1} {"x":2} {"x":100.5} {"x":"many"})");
  CHECK_THAT(daemon.Out({"describe", "c"}), Contains("int64: 1..2, mean 1.5") &&
                                                Contains("float: 100.5") &&
                                                Contains("bytes: \"many\""));
}

TEST_CASE("A commit on the command line takes a large state and other cursors with it") {
  const TestDaemon daemon;
  for (const char* name : {"a", "b", "c"}) daemon.Fill(name, 0, 10);
  const Outcome outcome = daemon.Shell(R"sh(set -e
    head -c 5000000 /dev/urandom | gzip >model
    for name in a b c; do examplectl read $name --cursor k --limit 4 --save-token $name >/dev/null; done
    examplectl cursor commit a k $(<a) --state model --with b:k:$(<b) --with c:k:$(<c)
    examplectl read a --cursor k --save-state saved | wc -l
    cmp model saved
    for name in b c; do examplectl count $name --cursor k; done)sh");
  INFO(outcome.err);
  CHECK(outcome.out == "6\n6\n6\n");
  CHECK_THAT(daemon.Ctl({"cursor", "commit", "a", "k", "t", "--with", "b"}).err,
             Contains("COLLECTION:NAME:TOKEN"));
}

}  // namespace exampled
