#include <array>
#include <limits>

#include <exampled/example_builder.h>
#include <exampled/example_view.h>

#include "exampled/proto/example.pb.h"
#include "tests/support/test.h"

namespace exampled {

TEST_CASE("A built feature has the bytes that protobuf writes for it") {
  const size_t length = GENERATE(0, 1, 31, 32, 127, 128, 5000);
  const std::vector<int64_t> int64s(length, std::numeric_limits<int64_t>::min());
  const std::vector<float> floats(length, -0.25f);
  const std::vector<std::string> texts(length, std::string("a\0b", 3));
  tf::Example example;
  tf::Feature& feature = (*example.mutable_features()->mutable_feature())["größe/x"];

  feature.mutable_int64_list()->mutable_value()->Add(int64s.begin(), int64s.end());
  CHECK(ExampleBuilder().Int64s("größe/x", int64s).Build() == example.SerializeAsString());
  feature.mutable_float_list()->mutable_value()->Add(floats.begin(), floats.end());
  CHECK(ExampleBuilder().Floats("größe/x", floats).Build() == example.SerializeAsString());
  feature.mutable_bytes_list()->mutable_value()->Add(texts.begin(), texts.end());
  CHECK(ExampleBuilder().BytesList("größe/x", texts).Build() == example.SerializeAsString());
}

TEST_CASE("Built features keep their order and a cleared builder starts afresh") {
  ExampleBuilder builder;
  const std::string bytes = builder.Int64("zebra", 1).Int64("ant", 2).Build();
  CHECK(bytes.find("zebra") < bytes.find("ant"));
  builder.Clear();
  CHECK(builder.Float("x", 1).Build() == ExampleBuilder().Float("x", 1).Build());
}

TEST_CASE("A view reads back what was built in each form") {
  const std::array<std::string_view, 2> words = {"to", "be"};
  const std::string bytes = ExampleBuilder()
                                .Int64("label", 7)
                                .Int64s("ids", {0, -1})
                                .Float("score", 0.5)
                                .Floats("xy", {0.5f, 1.f})
                                .Bytes("text", "hi")
                                .BytesList("pair", {"a", "b"})
                                .BytesList("words", words)
                                .Floats("empty", {})
                                .Int64("label", 3)
                                .Build();
  const ExampleView view = VALUE(ExampleView::Parse(bytes));
  using Texts = std::vector<std::string_view>;
  CHECK(view.Keys() == Texts{"empty", "ids", "label", "pair", "score", "text", "words", "xy"});
  CHECK(view.Has("empty"));
  CHECK_FALSE(view.Has("labe"));
  CHECK(VALUE(view.Int64("label")) == 3);
  CHECK(VALUE(view.Int64s("ids")) == std::vector<int64_t>{0, -1});
  CHECK(VALUE(view.Float("score")) == 0.5f);
  CHECK(VALUE(view.Floats("xy")) == std::vector{0.5f, 1.f});
  CHECK(VALUE(view.Bytes("text")) == "hi");
  CHECK(VALUE(view.BytesList("pair")) == Texts{"a", "b"});
  CHECK(VALUE(view.BytesList("words")) == Texts{"to", "be"});
  CHECK(VALUE(view.Floats("empty")).empty());
}

TEST_CASE("A view says why it cannot give a value") {
  const std::string bytes = ExampleBuilder().Int64s("ids", {1, 2}).Build();
  const ExampleView view = VALUE(ExampleView::Parse(bytes));
  CHECK_ERROR(view.Int64("id"), kNotFound, "no feature \"id\"");
  CHECK_ERROR(view.Floats("ids"), kInvalidArgument, "feature \"ids\" is int64, not float");
  CHECK_ERROR(view.Int64("ids"), kInvalidArgument, "has 2 values, not one");
  CHECK_ERROR(ExampleView::Parse("{}"), kInvalidArgument, "the example is not a valid tf.Example");
}

}  // namespace exampled
