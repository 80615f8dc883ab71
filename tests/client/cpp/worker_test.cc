#include <exampled/worker.h>

#include "tests/support/process.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

using Words = std::vector<std::string>;

Outcome Try(Words arguments) {
  arguments.insert(arguments.begin(), Program("test_worker"));
  return Run(arguments);
}

TEST_CASE("a worker run by hand takes its input from options and prints JSON Lines") {
  const Outcome outcome = Try({"input", "--population", "p", "--task=t", "--collection", "c",
                               "--after", "4", "--erased-at", "9", "upto", "6", "marker", "m"});
  CHECK(outcome.status == 0);
  CHECK(outcome.err == "p t c 4 9\n");
  CHECK(Lines(outcome.out) ==
        Words{R"({"token":"5","features":{"n":[5],"padding":[""]}})", R"({"token":"m"})"});
  CHECK(Try({"input", "--after-b64", "Nw=="}).err == "   7 -1\n");
}

TEST_CASE("a worker run by hand fails where the daemon would fail it") {
  const auto [steps, message] = GENERATE(table<Words, std::string>({
      {{"token", "a", "bare", "2"}, "ended with 2 records after its last token"},
      {{"token", "a", "invalid"}, "record 1 is not a valid"},
      {{"token", "a", "token", "a"}, "which a different record already has"},
      {{"token", "a", "error", "5"}, "test_worker: failed with error code 5"},
      {{"token", "a", "return"}, "without calling OnResult or OnError"},
  }));
  const Outcome outcome = Try(steps);
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains(message));
  CHECK(Lines(outcome.out).size() == 1);
}

TEST_CASE("a worker run by hand with replace needs no tokens") {
  const Outcome outcome = Try({"--replace", "token", "a", "marker", "m", "bare", "2"});
  CHECK(outcome.status == 0);
  CHECK(Lines(outcome.out).size() == 3);
  CHECK_THAT(outcome.out, !Contains("token"));
}

TEST_CASE("a worker explains its options and refuses a wrong call") {
  CHECK_THAT(Try({"--help"}).out, Contains("--after TOKEN"));
  CHECK(Try({"--after"}).status == 2);
  CHECK(Try({"--erased-at", "noon"}).status == 2);
  CHECK(Run({Program("example_next_word_worker")}).status == 2);
}

TEST_CASE("a builder makes one TrainingExamplesOutput") {
  const auto record = VALUE(TrainingExampleRecord::Builder().SetResumptionToken("t").Build());
  TrainingExamplesOutput::Builder builder;
  builder.SetTrainingExampleRecords({record, record}).AddTrainingExampleRecord(record);
  CHECK(VALUE(builder.Build()).training_example_records().size() == 3);
  CHECK_ERROR(builder.Build(), kFailedPrecondition, "has been used");
}

}  // namespace
}  // namespace exampled
