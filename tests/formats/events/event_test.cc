#include "formats/events/event.h"

#include <cmath>

#include <google/protobuf/text_format.h>

#include "formats/events/event_json.h"
#include "tests/support/events.h"
#include "tests/support/files.h"

namespace exampled {
namespace {

tf::Event FromText(const std::string& text) {
  tf::Event event;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(text, &event));
  return event;
}

Points TensorPoints(const std::string& tensor) {
  return PointsOf({FromText("summary { value { tag: 'loss' tensor {" + tensor + "} } }")});
}

tf::Summary::Histogram HistogramOf(const std::vector<double>& values) {
  tf::Event event;
  AddHistogram("weights", values, event);
  return event.summary().value(0).histo();
}

StatusOr<tf::Event> FromLine(std::string_view line) {
  return EventFromJson(VALUE(ParseJson(line)));
}

// What reading a file of these bytes gives, with the steps that it found.
StatusOr<EventFileProblems> ReadBytes(std::string_view bytes, std::vector<int64_t>& steps) {
  const Scratch scratch;
  steps.clear();
  return ReadEventFile(scratch.Write("file", bytes), [&](const tf::Event& event) {
    steps.push_back(event.step());
    return OkStatus();
  });
}

}  // namespace

TEST_CASE("A run's name is a safe relative path") {
  for (const char* good : {"mnist", "mnist/train", "a/b.c/d-1"}) REQUIRE_OK(CheckRunName(good));
  for (const char* bad : {"", "/a", "a/", "a//b", "..", "a/../b", "a b", "a\n"})
    CHECK_ERROR(CheckRunName(bad), kInvalidArgument, "not a valid run name");
  CHECK_ERROR(CheckRunName("my.tfevents"), kInvalidArgument, "for a file");
  CHECK_ERROR(CheckRunName(std::string(129, 'a')), kInvalidArgument, "the limit is 128");
}

TEST_CASE("A histogram counts each finite value once") {
  const auto histogram = HistogramOf({0, 0.5, 1, 30, NAN, INFINITY});
  CHECK(histogram.num() == 4);
  CHECK(histogram.sum() == 31.5);
  CHECK(histogram.sum_squares() == 901.25);
  REQUIRE(histogram.bucket_size() == 30);
  CHECK(histogram.bucket(0) == 2);
  CHECK(histogram.bucket(1) == 1);
  CHECK(histogram.bucket(29) == 1);
  CHECK(histogram.bucket_limit(29) == 30);

  CHECK(HistogramOf({}).bucket_size() == 0);
  CHECK(HistogramOf({2, 2}).bucket(0) == 2);
  const auto widest = HistogramOf({-1.7e308, 1.7e308});
  CHECK(widest.bucket(0) + widest.bucket(29) == 2);
}

TEST_CASE("Scalars are found in tensors of every numeric type") {
  CHECK(TensorPoints("dtype: 1 float_val: 0.5") == Points{{0, 0.5}});
  CHECK(TensorPoints(R"(dtype: 1 tensor_content: '\000\000\300\077')") == Points{{0, 1.5}});
  CHECK(TensorPoints("dtype: 2 double_val: 0.1") == Points{{0, 0.1}});
  CHECK(TensorPoints(R"(dtype: 6 tensor_content: '\377')") == Points{{0, -1}});
  CHECK(TensorPoints("dtype: 9 int64_val: -7") == Points{{0, -7}});
  CHECK(TensorPoints("dtype: 19 half_val: 0xc100") == Points{{0, -2.5}});
  CHECK(TensorPoints("dtype: 19 half_val: 1") == Points{{0, 0x1p-24}});
  CHECK(TensorPoints("dtype: 14 half_val: 0x3fc0") == Points{{0, 1.5}});
  CHECK(TensorPoints("dtype: 1") == Points{{0, 0}});
  for (const char* other :
       {"dtype: 7 string_val: '1'", "dtype: 10 bool_val: true", "dtype: 10",
        "dtype: 1 tensor_content: 'abc'", "dtype: 1 float_val: 1 tensor_shape { dim { size: 1 } }"})
    CHECK(TensorPoints(other).empty());
}

TEST_CASE("A tag that once named another plugin has no scalars") {
  const std::string value = "summary { value { tag: 'loss' tensor { dtype: 1 float_val: 1 } ";
  CHECK(PointsOf({FromText(value + "metadata { plugin_data { plugin_name: 'hparams' } } } }"),
                  FromText(value + "} }")})
            .empty());
}

TEST_CASE("Every START but the first discards the points from its step on") {
  std::vector events{LossEvent(1, 1), LossEvent(2, 2), StartEvent(1), LossEvent(3, 3)};
  CHECK(PointsOf(events) == Points{{1, 1}, {2, 2}, {3, 3}});
  events.insert(events.end(), {StartEvent(2), LossEvent(2, 5)});
  CHECK(PointsOf(events) == Points{{1, 1}, {2, 5}});
}

TEST_CASE("An event file that is cut anywhere gives the events before the cut") {
  const std::string first = EventFileOf({LossEvent(1, 1)});
  const std::string file = first + EventFileOf({LossEvent(2, 2)});
  std::vector<int64_t> steps;
  for (size_t size = 0; size < file.size(); ++size) {
    const EventFileProblems flaws = VALUE(ReadBytes(file.substr(0, size), steps));
    REQUIRE_OK(flaws.damage);
    CHECK(flaws.unfinished.ok() == (size == 0 || size == first.size()));
    CHECK(steps.size() == (size < first.size() ? 0 : 1));
  }
}

TEST_CASE("Damage in an event file is told apart from an unfinished end") {
  const std::string one = EventFileOf({LossEvent(1, 1)});
  std::string file = one + one + one;
  std::vector<int64_t> steps;
  file[one.size() + 20] ^= 1;
  CHECK_ERROR(VALUE(ReadBytes(file, steps)).damage, kDataLoss, "record 1");
  CHECK(steps.size() == 2);
  file[one.size()] ^= 1;
  CHECK_ERROR(VALUE(ReadBytes(file, steps)).damage, kDataLoss, "damaged length");
  CHECK(steps.size() == 1);
}

TEST_CASE("A file of examples is not taken for events") {
  std::string file;
  AppendTfRecord(std::string("\x0a\x00", 2), file);
  std::vector<int64_t> steps;
  CHECK_ERROR(ReadBytes(file, steps), kInvalidArgument, "not of events");
}

TEST_CASE("Runs are found at any depth with their files in order") {
  const Scratch scratch;
  for (const char* name : {"b/c/x.tfevents.2", "b/c/x.tfevents.1", "a/notes", "x.tfevents"})
    scratch.Write(name, "");
  REQUIRE(::symlink(scratch.path().c_str(), scratch.Path("b/loop").c_str()) == 0);
  const std::vector<EventRun> runs = VALUE(FindRuns(scratch.path()));
  REQUIRE(runs.size() == 2);
  CHECK(runs[0].name == ".");
  CHECK(runs[1].name == "b/c");
  CHECK(runs[1].files ==
        std::vector{scratch.Path("b/c/x.tfevents.1"), scratch.Path("b/c/x.tfevents.2")});
}

TEST_CASE("An event's JSON shows its values and only the size of opaque bytes") {
  const auto check = [](const std::string& text, const std::string& members) {
    CHECK(EventToJson("r", FromText(text)) ==
          R"({"run":"r","wall_time":0.0,"step":0,)" + members + "}");
  };
  check("graph_def: 'abc'", R"("graph_def":{"bytes":3})");
  check("session_log { status: START }", R"("session_log":{"status":"START"})");
  check(R"(log_message { level: WARN message: '\033[2J' })",
        R"("log_message":{"level":"WARN","message":"\u001b[2J"})");
  check("summary { value { tag: 'a' simple_value: 0 } value { tag: 'b' simple_value: nan } }",
        R"("summary":{"value":[{"tag":"a","simple_value":0.0},{"tag":"b","simple_value":"NaN"}]})");
  check("summary { value { tensor { dtype: 9 int64_val: 9007199254740993 } } }",
        R"("summary":{"value":[{"tensor":{"dtype":"DT_INT64","shape":[],)"
        R"("values":[9007199254740993]}}]})");
  check(R"(summary { value { tensor { dtype: 7 string_val: ['hi', '\377'] } } })",
        R"("summary":{"value":[{"tensor":{"dtype":"DT_STRING","shape":[],)"
        R"("values":["hi",{"bytes":1}]}}]})");
}

TEST_CASE("A JSON line becomes one event with all its values") {
  const tf::Event event =
      VALUE(FromLine(R"({"step":3.0,"wall_time":12.5,"scalars":{"a":{"b":NaN},"c":null},)"
                     R"("histograms":{"w":[[1,2],[3]]},"text":{"note":"hi"}})"));
  CHECK(event.step() == 3);
  CHECK(event.wall_time() == 12.5);
  REQUIRE(event.summary().value_size() == 3);
  CHECK(event.summary().value(0).tag() == "a/b");
  CHECK(std::isnan(event.summary().value(0).simple_value()));
  CHECK(event.summary().value(1).histo().sum() == 6);
  CHECK(event.summary().value(2).tensor().string_val(0) == "hi");
}

TEST_CASE("A JSON line that is no event is refused with the reason") {
  const auto check = [](std::string_view line, std::string_view reason) {
    CHECK_ERROR(FromLine(line), kInvalidArgument, reason);
  };
  check("3", "is not an object");
  check(R"({"scalars":{}})", "\"step\"");
  check(R"({"step":1.5})", "whole number");
  check(R"({"step":1,"loss":0.5})", "under \"scalars\"");
  check(R"({"step":1,"scalars":[1]})", "must be an object");
  check(R"({"step":1,"scalars":{"":1}})", "not a valid tag");
  check(R"({"step":1,"scalars":{"a":"0,5"}})", "must be a number");
  check(R"({"step":1,"histograms":{"a":[1,"x"]}})", "list of numbers");
  check(R"({"step":1,"text":{"a":1}})", "must be a string");
  check(R"({"step":1,"wall_time":1700000000000})", "seconds since 1970");
}

}  // namespace exampled
