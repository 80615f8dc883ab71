#include <algorithm>
#include <cmath>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

TEST_CASE("a read of windows goes on after a restart, within its limit") {
  TestDaemon daemon;
  daemon.Fill("c", 0, 3000, 1000);
  Client client = daemon.Connect();
  const Ordering ordering{.window = {{.length = 10, .stride = 1}}};
  CHECK(VALUE(client.Count("c", {}, CountLevel::kLow, ordering)) == 2991);
  Reader reader = VALUE(client.Read("c", {}, {.batch_records = 7, .limit = 2000}, ordering));
  int64_t first = 0;
  for (auto window = reader.NextWindow(); !window.empty(); window = reader.NextWindow(), ++first) {
    REQUIRE((window.size() == 10 && NumberOf(*window[9].example) == first + 9));
    if (first == 10) daemon.Restart();
  }
  REQUIRE_OK(reader.status());
  CHECK(first == 2000);

  Reader rest = VALUE(client.Read("c", {.after = reader.token()}));
  CHECK(NumberOf(*rest.NextWindow().front().example) == 2000);
  CHECK(rest.Next() == nullptr);
  CHECK_ERROR(rest.status(), kFailedPrecondition, "the read has windows");
}

TEST_CASE("sampled records can be given priorities, replaced and erased by their tokens") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 2, 30'000);
  Client client = daemon.Connect();
  const std::vector<std::string> tokens = ReadAll(client, "c").tokens;
  CHECK(VALUE(client.SetPriorities("c", tokens, std::vector{1.0F, 3.0F})) == 0);
  for (const float wrong : {NAN, -1.0F, INFINITY}) {
    CHECK_ERROR(client.SetPriorities("c", tokens, std::vector{0.0F, wrong}), kInvalidArgument,
                "a priority must be from 0 to 1e9");
  }
  const std::vector<SampledRecord> draws = VALUE(client.Sample("c", 400, {1, 5}));
  REQUIRE(draws.size() == 400);
  CHECK(std::ranges::count(draws, tokens[1], &SampledRecord::token) == Approx(300).margin(35));
  CHECK(draws[0].probability == (NumberOf(draws[0].example) == 0 ? 0.25 : 0.75));

  const std::string correction = NumberedExample(7);
  CHECK(VALUE(client.Replace("c", {{RecordView{correction, tokens[0]}}})).stored == 1);
  CHECK(VALUE(client.EraseRecords("c", {&tokens[1], 1})) == 1);
  const std::vector<TrainingExampleRecord> left = VALUE(client.GetExisting("c", tokens));
  REQUIRE(left.size() == 1);
  CHECK(RecordView(left[0]).example == correction);
  const std::vector<ValueCount> counts = VALUE(client.CountBy("c", "n"));
  REQUIRE(counts.size() == 1);
  CHECK((counts[0].example == correction && counts[0].records == 1));
}

TEST_CASE("append --replace takes any number of corrections, as read wrote them") {
  const TestDaemon daemon;
  daemon.Fill("c", 0, 2500);
  const Outcome outcome = daemon.Shell(
      "examplectl read c --shuffle 1 | sed 's/\"n\":\\[/\"n\":[-/' >fixed && examplectl append c "
      "fixed --replace");
  CHECK(outcome.err == "");
  CHECK(outcome.out == "stored 2,499 records, 1 duplicate, 0 skipped\n");
  Client client = daemon.Connect();
  CHECK(Sorted(ReadAll(client, "c").numbers) == Sequence(-2499, 1));
}

}  // namespace
}  // namespace exampled
