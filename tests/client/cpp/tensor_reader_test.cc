#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

constexpr char kFixedN[] =
    "feature_map { key: 'n' value { fixed_len_feature { dtype: DT_INT64 shape {} } } }";

struct Batches {
  std::vector<size_t> rows;
  Numbers numbers;
  std::vector<std::string> tokens;
};

Batches Take(TensorReader& reader, size_t most = -1) {
  Batches taken;
  for (const TensorBatch* batch = nullptr;
       taken.rows.size() < most && (batch = reader.Next()) != nullptr;) {
    const std::span<const int64_t> numbers = batch->Find("n:values")->int64s();
    taken.rows.push_back(batch->rows);
    taken.numbers.insert(taken.numbers.end(), numbers.begin(), numbers.end());
    taken.tokens.emplace_back(batch->token);
  }
  return taken;
}

Status AppendOne(Client& client, const std::string& example, std::string_view token = {}) {
  return client.Append("c", {{RecordView{example, token}}}).status();
}

}  // namespace

TEST_CASE("Tensor batches have the asked size and their last record's token under any selection") {
  TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 700, 30'000);
  REQUIRE_OK(client.SetSchema("c", kFixedN));
  const Selection selection =
      GENERATE(Selection{}, Selection{.shuffle = 3, .epochs = 2},
               Selection{.shard = Shard{1, 2}, .where = "n < 90 or n > 650"});
  const Delivered records = ReadAll(client, "c", selection);
  TensorReader reader = VALUE(client.ReadTensors("c", selection, {.batch_records = 3}));
  const Batches before = Take(reader, 2);
  // A read keeps the schema that it opened with, across a restart too.
  REQUIRE_OK(client.DeleteSchema("c"));
  daemon.Restart();
  const Batches after = Take(reader);
  REQUIRE_OK(reader.status());
  CHECK(before.numbers + after.numbers == records.numbers);
  for (size_t i = 0; i + 1 < after.rows.size(); ++i) {
    REQUIRE(after.rows[i] == 3);
    REQUIRE(after.tokens[i] == records.tokens[3 * i + 8]);
  }
  CHECK(after.tokens.back() == records.tokens.back());
  CHECK(reader.token() == records.last_token);
}

TEST_CASE("Tensors are viewed in place with their shapes and aligned") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  REQUIRE_OK(
      AppendOne(client, ExampleBuilder().BytesList("s", {"abc", ""}).Floats("x", {1, 2}).Build()));
  REQUIRE_OK(
      AppendOne(client, ExampleBuilder().Bytes("s", "d").Floats("x", {3, 4}).Build(), "mine"));
  TensorReader reader =
      VALUE(client.ReadTensors("c", {}, {.schema = VALUE(client.InferSchema("c"))}));
  const TensorBatch& batch = *reader.Next();
  CHECK(batch.token == "mine");
  const TensorView& x = *batch.Find("x:values");
  CHECK(Numbers(x.shape.begin(), x.shape.end()) == Numbers{2, 2});
  CHECK(x.floats()[3] == 4);
  CHECK(batch.Find("s:values")->string(2) == "d");
  const auto indices = batch.Find("s:indices")->int64s();
  CHECK(Numbers(indices.begin(), indices.end()) == Numbers{0, 0, 0, 1, 1, 0});
  for (const TensorView& tensor : batch.tensors)
    CHECK(reinterpret_cast<uintptr_t>(tensor.data.data()) % 8 == 0);
}

TEST_CASE("A misfit ends a tensor read with its token and can be skipped on the same cursor") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 6);
  REQUIRE_OK(AppendOne(client, ExampleBuilder().Float("n", 1).Build(), "odd"));
  daemon.Fill("c", 6, 8);
  REQUIRE_OK(AppendOne(client, ""));
  TensorOptions options{.batch_records = 4, .schema = kFixedN};
  TensorReader plain = VALUE(client.ReadTensors("c", {}, options));
  Take(plain);
  CHECK_ERROR(plain.status(), kInvalidArgument, "the record with token \"odd\"");

  TensorReader strict = VALUE(client.ReadTensors("c", {.cursor = "k"}, options));
  CHECK(Take(strict).rows == std::vector<size_t>{4, 2});
  CHECK_ERROR(strict.status(), kInvalidArgument, "\"n\"");
  REQUIRE_OK(strict.Commit());
  options.skip_invalid = true;
  TensorReader lenient = VALUE(client.ReadTensors("c", {.cursor = "k"}, options));
  CHECK(Take(lenient).numbers == Numbers{6, 7});
  CHECK(lenient.skipped() == 2);
  CHECK(lenient.finished());
}

TEST_CASE("A follower's tensor batch waits until it is full") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 3);
  TensorReader reader = VALUE(client.ReadTensors(
      "c", {.follow = true}, {.batch_records = 2, .limit = 5, .schema = kFixedN}));
  CHECK(Take(reader, 1).numbers == Numbers{0, 1});
  daemon.Fill("c", 3, 9);
  CHECK(Take(reader).rows == std::vector<size_t>{2, 1});
  REQUIRE_OK(reader.status());
}

TEST_CASE("A tensor read with no schema or a huge batch is refused before it fences anyone") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  daemon.Fill("c", 0, 1000, 50'000);
  CHECK_ERROR(client.ReadTensors("d"), kNotFound, "no collection");
  CHECK_ERROR(client.ReadTensors("c", {.cursor = "k"}), kFailedPrecondition, "has no schema");
  const std::string wide =
      "feature_map { key: 'w' value { fixed_len_feature { dtype: DT_FLOAT shape { dim { size: "
      "10000 } } } } }";
  CHECK_ERROR(client.ReadTensors("c", {.cursor = "k"}, {.batch_records = 1000, .schema = wide}),
              kInvalidArgument, "smaller batches");
  CHECK(VALUE(client.ListCursors("c")).empty());
  TensorReader reader = VALUE(client.ReadTensors(
      "c", {}, {.batch_records = 1000, .schema = VALUE(client.InferSchema("c"))}));
  CHECK(reader.Next() == nullptr);
  CHECK_ERROR(reader.status(), kInvalidArgument, "would pass 32.0 MiB");
}

TEST_CASE("A schema refuses misfit appends and needs force over misfits that are there") {
  TestDaemon daemon;
  Client client = daemon.Connect({.on_notice = [](std::string_view) {}});
  const std::string misfit = ExampleBuilder().Int64s("n", {1, 2}).Build();
  REQUIRE_OK(AppendOne(client, misfit, "t1"));
  REQUIRE_OK(AppendOne(client, ""));
  CHECK_ERROR(client.SetSchema("c", kFixedN), kFailedPrecondition,
              "does not fit 2 records already there: the first, with token \"t1\"");
  CHECK(VALUE(client.GetSchema("c")).empty());
  REQUIRE_OK(client.SetSchema("c", kFixedN, true));
  daemon.Restart();
  CHECK_ERROR(AppendOne(client, misfit), kInvalidArgument, "2 int64 values");
  REQUIRE_OK(AppendOne(client, NumberedExample(1)));
  REQUIRE_OK(client.Delete("c"));
  REQUIRE_OK(AppendOne(client, misfit));
}

}  // namespace exampled
