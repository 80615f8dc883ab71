#include "storage/append/sources.h"
#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {

TEST_CASE("The same token with the same bytes is a duplicate and with others is refused") {
  const TestStore test;
  REQUIRE_OK(test.Append({{"a", "t1"}, {"a", "t2"}}));
  const auto counts = VALUE(test.Append({{"a", "t1"}, {"b", "t3"}, {"b", "t3"}, {"a"}})).counts();
  CHECK(counts.stored() == 2);
  CHECK(counts.duplicates() == 2);
  CHECK_ERROR(test.Append({{"other", "t1"}}), kAlreadyExists,
              "record 0 of the batch has the token \"t1\"");
  CHECK_ERROR(test.Append({{"x", "t4"}, {"y", "t4"}}), kAlreadyExists, "record 1 of the batch");
  CHECK(VALUE(test.Read()) == Strings{"a", "a", "b", "a"});
}

TEST_CASE("A refused batch leaves no record and no token and no collection") {
  const TestStore test;
  CHECK_ERROR(test.Append({{"a", "t1"}, {{}, "m"}, {"bad"}}), kInvalidArgument,
              "record 2 of the batch is bad");
  CHECK_ERROR(test.Read(), kNotFound, "there is no collection \"c\"");
  REQUIRE_OK(test.Append({{"first"}}));
  CHECK_ERROR(test.Append({{"a", "t1"}, {{}, "m"}, {"bad"}}), kInvalidArgument,
              "none of the batch is stored");
  CHECK_ERROR(test.Read("after: 'm'"), kNotFound, "token \"m\" is unknown");
  CHECK(VALUE(test.Append({{"b", "t1"}})).counts().stored() == 1);
  CHECK(VALUE(test.Read()) == Strings{"first", "b"});
}

TEST_CASE("A refusal does not disturb the other appends of its transaction") {
  const TestStore test;
  wire::Append request;
  request.set_collection("c");
  REQUIRE_OK(test.Write([&](Writer& writer) {
    const auto append = [&](const std::vector<RecordView>& records) {
      wire::Appended result;
      return writer.Append(
          request, records, 0, [](std::string_view) { return OkStatus(); }, result);
    };
    REQUIRE_OK(append({{"a", "t1"}}));
    CHECK_ERROR(append({{"b", "t2"}, {"other", "t1"}}), kAlreadyExists, "record 1");
    return append({{"a", "t1"}, {"c", "t2"}});
  }));
  CHECK(VALUE(test.Read()) == Strings{"a", "c"});
}

TEST_CASE("A marker names a place and is neither delivered nor counted") {
  const TestStore test;
  CHECK(VALUE(test.Append({{{}, "start"}, {"a"}, {{}, "middle"}, {""}, {{}, "end"}}))
            .counts()
            .stored() == 2);
  CHECK(VALUE(test.Plan()).cardinality == 2);
  CHECK(VALUE(test.Read("after: 'start'")) == Strings{"a", ""});
  CHECK(VALUE(test.Read("after: 'middle'")) == Strings{""});
  CHECK(VALUE(test.Read("after: 'end'")).empty());
  CHECK(VALUE(test.Append({{{}, "middle"}})).counts().duplicates() == 1);
  CHECK_ERROR(test.Append({{"a", "middle"}}), kAlreadyExists, "middle");
}

TEST_CASE("Empty and minted tokens count as absent") {
  const TestStore test;
  CHECK(VALUE(test.Append({{"a", ""}, {"a", ""}, {"a", "ex1.x"}, {"b", "ex1.x"}}))
            .counts()
            .stored() == 4);
  CHECK_ERROR(test.Append({{}}), kInvalidArgument, "has neither an example nor a token");
  CHECK_ERROR(test.Append({{{}, "ex1.x"}}), kInvalidArgument, "has neither");
  const std::string longest(4096, '\0');
  REQUIRE_OK(test.Append({{"a", longest}}));
  CHECK_ERROR(test.Append({{"a", longest + "x"}}), kInvalidArgument,
              "4,097 bytes; the limit is 4,096");
}

TEST_CASE("Skipping stores the good records and lists the others") {
  const TestStore test;
  const auto result =
      VALUE(test.Append({{"bad"}, {"a", "t"}, {"b", "t"}, {"c"}}, "skip_invalid: true"));
  CHECK(result.counts().skipped() == 2);
  REQUIRE(result.refusals_size() == 2);
  CHECK(result.refusals(1).index() == 2);
  CHECK(VALUE(test.Read()) == Strings{"a", "c"});
}

TEST_CASE("A source's repeat is acknowledged without being stored and its gap is refused") {
  TestStore test;
  REQUIRE_OK(test.Append({{"a"}, {"b"}}, "source { name: 's' sequence: 1 position: 'p1' }"));
  test.Reopen();
  const auto repeat = VALUE(test.Append({{"a"}, {"b"}}, "source { name: 's' sequence: 1 }"));
  CHECK(repeat.repeat());
  CHECK(repeat.counts().stored() == 0);
  CHECK(repeat.source_counts().stored() == 2);
  CHECK_ERROR(test.Append({{"d"}}, "source { name: 's' sequence: 3 }"), kFailedPrecondition,
              "the next is batch 2");
  CHECK_ERROR(test.Append({{"bad"}}, "source { name: 's' sequence: 2 }"), kInvalidArgument,
              "is bad");
  REQUIRE_OK(test.Append({{"c"}}, "source { name: 's' sequence: 2 }"));
  CHECK(VALUE(test.Read()) == Strings{"a", "b", "c"});
}

TEST_CASE("Claiming a source gives its position and shuts out its earlier writer") {
  const TestStore test;
  REQUIRE_OK(test.Append({{"a"}}, "source { name: 's' sequence: 1 position: 'p1' }"));
  wire::ClaimSource claim;
  claim.set_collection("c");
  claim.set_name("s");
  wire::SourceClaimed claimed;
  REQUIRE_OK(test.Write([&](Writer& writer) { return writer.ClaimSource(claim, 0, claimed); }));
  CHECK(claimed.position() == "p1");
  CHECK_ERROR(test.Append({{"late"}}, "source { name: 's' sequence: 2 }"), kAborted,
              "another writer");
  REQUIRE_OK(test.Append(
      {{"b"}}, fmt::format("source {{ name: 's' sequence: 2 lease: {} }}", claimed.lease())));
  CHECK(VALUE(test.Read()) == Strings{"a", "b"});
}

TEST_CASE("Only anonymous sources are forgotten after a week") {
  TestStore test;
  REQUIRE_OK(test.Append({{"a"}}, "source { name: 'named' sequence: 1 }"));
  REQUIRE_OK(test.Append({{"a"}}, "source { name: 'old' sequence: 1 anonymous: true }"));
  test.Pass(2L * 86'400'000);
  REQUIRE_OK(test.Append({{"a"}}, "source { name: 'recent' sequence: 1 anonymous: true }"));
  test.Pass(6L * 86'400'000);
  REQUIRE_OK(test.Append({{"a"}}));
  CHECK_ERROR(test.Append({}, "source { name: 'old' sequence: 2 anonymous: true }"), kNotFound,
              "over 7 days");
  REQUIRE_OK(test.Append({}, "source { name: 'recent' sequence: 2 anonymous: true }"));
  REQUIRE_OK(test.Append({}, "source { name: 'named' sequence: 2 }"));
}

TEST_CASE("A batch behind a refused one is refused within the same transaction") {
  const TestStore test;
  Pipeline first{.connection = 1};
  Pipeline second{.connection = 2};
  const auto append = [](Writer& writer, Pipeline& pipeline, uint64_t sequence,
                         const char* example) {
    wire::Append request;
    request.set_collection("c");
    request.mutable_source()->set_name("s");
    request.mutable_source()->set_sequence(sequence);
    const auto check = [](std::string_view bytes) {
      return bytes == "bad" ? InvalidArgument("is bad") : OkStatus();
    };
    wire::Appended result;
    return writer.Append(request, {{RecordView{example}}}, 0, check, result, {}, &pipeline);
  };
  REQUIRE_OK(test.store->Write([&](Writer& writer) {
    CHECK_ERROR(append(writer, first, 1, "bad"), kInvalidArgument, "is bad");
    REQUIRE_OK(append(writer, second, 1, "corrected"));
    CHECK_ERROR(append(writer, first, 2, "stale"), kFailedPrecondition, "sent behind");
  }));
  CHECK(VALUE(test.Read()) == Strings{"corrected"});
}

}  // namespace exampled::storage
