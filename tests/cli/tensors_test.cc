#include "formats/json/json.h"
#include "formats/tfrecord/tfrecord.h"
#include "tests/support/daemon.h"
#include "tests/support/hex.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

// Compares two JSON values. The order of an object's keys does not matter, and fractional numbers
// are compared as float32.
bool Same(const JsonValue& a, const JsonValue& b) {
  if (a.kind() != b.kind() || a.size() != b.size()) return false;
  if (a.is_number() && !a.is_whole()) return !b.is_whole() && a.AsFloat() == b.AsFloat();
  for (size_t i = 0; i < a.size(); ++i) {
    if (!Same(a[i], a.is_object() ? b[a[i].key()] : b[i])) return false;
  }
  return a.text() == b.text();
}

}  // namespace

TEST_CASE("Reading tensors gives TensorFlow's answer in every recorded case") {
  SKIP_UNLESS(!SharedPath("").empty(), "the cases are not here");
  const TestDaemon daemon;
  const std::vector<std::string> cases = Lines(ReadFile(SharedPath("cases/parse.jsonl")));
  REQUIRE(cases.size() >= 19);
  for (const std::string& line : cases) {
    const JsonValue expected = VALUE(ParseJson(line));
    const std::string& name = expected["name"].text();
    std::string file;
    for (const JsonValue& hex : expected["examples_hex"].items())
      AppendTfRecord(FromHex(hex.text()), file);
    daemon.Out({"import", name, "-"}, file);
    const Outcome read = daemon.Ctl({"read", name, "--tensors", "--schema", "-"},
                                    expected["parser_configuration"].text());
    CAPTURE(name, read.out, read.err);
    REQUIRE(read.status == (expected["error"].is_null() ? 0 : 1));
    if (read.status == 0) CHECK(Same(expected["tensors"], VALUE(ParseJson(read.out))["tensors"]));
  }
}

TEST_CASE("An inferred schema can be set and turns whole numbers into floats") {
  const TestDaemon daemon;
  daemon.Out({"append", "c"}, "{\"x\":0.5}\n");
  CHECK(daemon.Ctl({"schema", "show", "c"}).status == 1);
  const std::string schema = daemon.Out({"schema", "infer", "c"});
  daemon.Out({"schema", "set", "c", "-"}, schema);
  CHECK(daemon.Out({"schema", "show", "c"}) == schema);
  const Outcome appended =
      daemon.Ctl({"append", "c"}, "{\"token\":\"t\",\"x\":2}\n{\"x\":\"text\"}\n");
  CHECK(appended.status == 1);
  CHECK_THAT(appended.err, Contains("line 2") && Contains("\"x\"") && Contains("float"));
  CHECK(daemon.Out({"read", "c", "--tensors"}) ==
        "{\"token\":\"t\",\"tensors\":{\"x:values\":{\"dtype\":\"DT_FLOAT\",\"shape\":[2],"
        "\"values\":[0.5,2.0]}}}\n");
  CHECK_THAT(
      daemon.Ctl({"schema", "set", "c", daemon.scratch.Write("bad.txt", "\nfeature_mop {}")}).err,
      Contains("bad.txt: line 2"));
}

TEST_CASE("The penguin records can feed the penguin model and the taxi records cannot") {
  SKIP_UNLESS(!SharedPath("").empty(), "the corpus is not here");
  const TestDaemon daemon;
  const std::string model = SharedPath("corpus/saved_model/keras_parse_example");
  daemon.Out({"import", "penguins", SharedPath("corpus/tfrecord/penguins-00000-of-00001.gz")});
  daemon.Out({"import", "taxi", SharedPath("corpus/tfrecord/taxi-00000-of-00012.gz")});
  CHECK_THAT(daemon.Out({"model", "check", model, "penguins"}), Contains("234 records"));
  const Outcome taxi = daemon.Ctl({"model", "check", model, "taxi", "--json"});
  CHECK(taxi.status == 1);
  const JsonValue problems = VALUE(ParseJson(taxi.out))["problems"];
  REQUIRE(problems.size() == 4);
  CHECK(problems[0]["problem"].text() == "missing");
  CHECK(problems[0]["count"].AsInt() == 826);
  CHECK(Lines(daemon.Out({"get", "taxi", problems[0]["token"].text()})).size() == 1);
  daemon.Out({"schema", "set", "penguins", "-"}, daemon.Out({"model", "schema", model}));
  CHECK(VALUE(ParseJson(daemon.Out({"model", "inspect", model, "--json"})))["tags"][0].text() ==
        "serve");
}

}  // namespace exampled
