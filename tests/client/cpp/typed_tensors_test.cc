#include <algorithm>
#include <array>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

constexpr std::string_view kTypedSchema = R"(
  feature_map { key: "frame" value { array { dtype: DT_UINT16 shape { dim { size: 1 } dim { size: 2 } } } } }
  feature_list_map { key: "xy" value { fixed_len_feature { dtype: DT_FLOAT shape { dim { size: 2 } } } } }
  feature_list_map { key: "words" value { fixed_len_feature { dtype: DT_STRING } allow_missing: true } })";

template <typename T>
std::vector<T> ElementsOf(const TensorBatch& batch, std::string_view name) {
  const TensorView* const tensor = batch.Find(name);
  REQUIRE(tensor != nullptr);
  return {tensor->elements<T>().begin(), tensor->elements<T>().end()};
}

}  // namespace

TEST_CASE("Arrays keep their dtype and shape and sequences are padded") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  REQUIRE_OK(client.SetSchema("c", kTypedSchema));
  const std::vector<float> xy = {1, 2, 3, 4};
  const std::vector<std::string> words = {"a", "bc"};
  const std::string first = ExampleBuilder()
                                .Array("frame", std::array<uint16_t, 2>{1, 65535})
                                .FloatSequence("xy", std::span(xy).first(2), 2)
                                .Build();
  const std::string second = ExampleBuilder()
                                 .Array("frame", std::vector<uint16_t>{3, 4})
                                 .FloatSequence("xy", xy, 2)
                                 .BytesSequence("words", words)
                                 .Build();
  REQUIRE_OK(client.Append("c", {{RecordView{first, "own"}, RecordView{second}}}));

  TensorReader reader = VALUE(client.ReadTensors("c", {}, {}, {.tokens = true, .arrivals = true}));
  const TensorBatch* const batch = reader.Next();
  REQUIRE(batch != nullptr);
  CHECK(ElementsOf<uint16_t>(*batch, "frame:values") == std::vector<uint16_t>{1, 65535, 3, 4});
  CHECK(std::ranges::equal(batch->Find("frame:values")->shape, std::array{2, 1, 2}));
  CHECK(ElementsOf<float>(*batch, "xy:values") == std::vector<float>{1, 2, 0, 0, 1, 2, 3, 4});
  CHECK(ElementsOf<int64_t>(*batch, "xy:lengths") == Numbers{1, 2});
  CHECK(batch->Find("words:values")->string(1).empty());
  CHECK(batch->Find("words:values")->string(3) == "bc");
  CHECK(batch->Find(":token")->string(0) == "own");
  CHECK(VALUE(client.Get("c", {{std::string(batch->Find(":token")->string(1))}}))[0]
            .training_example() == second);
  const int64_t arrived =
      VALUE(client.List())[0].newest->time_since_epoch() / std::chrono::milliseconds(1);
  CHECK(ElementsOf<int64_t>(*batch, ":arrived") == Numbers{arrived, arrived});
}

TEST_CASE("An append that does not fit an array or a sequence is refused with the cause") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  REQUIRE_OK(client.SetSchema("c", kTypedSchema));
  const std::vector<float> three = {1, 2, 3};
  const auto append = [&](const ExampleBuilder& builder) {
    return client.Append("c", {{RecordView{builder.Build()}}});
  };
  const auto framed = [] { return ExampleBuilder().Bytes("frame", "abcd"); };
  CHECK_ERROR(
      append(ExampleBuilder().Bytes("frame", "abc")), kInvalidArgument,
      "a string of 3 bytes in feature \"frame\"; the schema expects an array of uint16[1, 2]");
  CHECK_ERROR(append(framed()), kInvalidArgument, "is missing feature \"xy\"");
  CHECK_ERROR(append(framed().FloatSequence("xy", three, 2)), kInvalidArgument,
              "a step of 1 float value");
  CHECK_ERROR(append(framed().Floats("xy", {1, 2})), kInvalidArgument,
              "in the plain feature \"xy\"");
}

TEST_CASE("Asking for a feature list as a plain feature is an error that says so") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  REQUIRE_OK(client.Append(
      "c", {{RecordView{ExampleBuilder().Int64Sequence("s", Numbers{1, 2}).Build()}}}));
  TensorReader reader = VALUE(client.ReadTensors(
      "c", {},
      {.schema = "feature_map { key: 's' value { var_len_feature { dtype: DT_INT64 } } }"}));
  CHECK(reader.Next() == nullptr);
  CHECK_ERROR(reader.status(), kInvalidArgument, "has \"s\" as a feature list");
}

TEST_CASE("Padding that would pass the limit on a batch is refused before it is made") {
  const TestDaemon daemon;
  Client client = daemon.Connect();
  const std::string short_one = ExampleBuilder().Int64Sequence("s", Numbers{1}).Build();
  const std::string long_one = ExampleBuilder().Int64Sequence("s", Numbers(7000, 1)).Build();
  std::vector<RecordView> records(16'000, RecordView{short_one});
  records.push_back({long_one});
  REQUIRE_OK(client.Append("c", records));
  TensorReader reader = VALUE(client.ReadTensors(
      "c", {},
      {.batch_records = 16'384,
       .schema = "feature_list_map { key: 's' value { fixed_len_feature { dtype: DT_INT64 } } }"}));
  CHECK(reader.Next() == nullptr);
  CHECK_ERROR(reader.status(), kInvalidArgument, "ask for smaller batches");
}

}  // namespace exampled
