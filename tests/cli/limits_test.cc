// Tests that examplectl refuses input that exceeds a limit while its memory is capped. Endless
// inputs show that it refuses without reading to the end.
#include "base/bytes.h"
#include "base/wire_format.h"
#include "formats/tfrecord/tfrecord.h"
#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

constexpr int kSmallCapMiB = 256;
constexpr int kLargeCapMiB = 1024;

std::string Repeated(std::string_view piece, size_t times) {
  std::string text;
  for (text = piece; text.size() < piece.size() * times;) text += text;
  text.resize(piece.size() * times);
  return text;
}

// Wraps `bytes` in length-delimited fields with these numbers, each inside the one before.
std::string Nested(std::initializer_list<uint32_t> numbers, std::string bytes) {
  for (auto number = std::rbegin(numbers); number != std::rend(numbers); ++number) {
    std::string header;
    AppendFieldHeader(*number, bytes.size(), header);
    bytes.insert(0, header);
  }
  return bytes;
}

std::string Framed(std::string_view record) {
  std::string bytes;
  AppendTfRecord(record, bytes);
  return bytes;
}

// Returns the header of a TFRecord of this length. The length's checksum is computed in the same
// way as a record's.
std::string Header(uint64_t length) {
  std::string bytes;
  AppendFixed(length, bytes);
  return Framed(bytes).substr(12);
}

std::string DeepGroups() {
  return std::string(100'000, Tag(14, WireType::kStartGroup)) +
         std::string(100'000, Tag(14, WireType::kEndGroup));
}

class Capped {
 protected:
  // Each of these three returns a shell command that writes the input.
  std::string File(std::string_view content) {
    return "cat " + daemon_.scratch.Write(std::to_string(++files_), content);
  }
  static std::string Forever(const std::string& input) { return "while " + input + "; do :; done"; }
  std::string Gzipped(const std::string& input) {
    const std::string name = std::to_string(++files_);
    REQUIRE(daemon_.Shell(fmt::format("gzip -1 < <({}) > {}", input, name)).status == 0);
    return "cat " + name;
  }

  Outcome Ctl(const std::string& arguments, const std::string& input, int cap = kSmallCapMiB) {
    const std::string limit =
        !kMemoryIsReal ? "" : fmt::format("prlimit --as={}", int64_t{cap} << 20);
    return daemon_.Shell(fmt::format("{} examplectl {} < <({})", limit, arguments, input));
  }

  void CheckRefused(const std::string& arguments, const std::string& input,
                    const std::string& reason, int cap = kSmallCapMiB) {
    const Outcome outcome = Ctl(arguments, input, cap);
    INFO(arguments);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains(reason));
  }

  TestDaemon daemon_;
  int files_ = 0;
};

}  // namespace

TEST_CASE_METHOD(Capped, "A gzip bomb is refused at its start") {
  const std::string zeros = Forever(Gzipped("head -c 8M /dev/zero"));
  CheckRefused("import c -", zeros, "record 0 at decompressed byte 0 has a damaged length");
  CheckRefused("events show -", zeros, "has a damaged length");
  CheckRefused("append c", zeros, "the limit for one record's JSON is 4.0 MiB");
  CheckRefused("model inspect -", zeros, "compressed with gzip");
  const std::string one_record = Gzipped(File(Header(uint64_t{1} << 60))) + "; " + zeros;
  CheckRefused("import c - --skip-invalid", one_record, "none over 2.0 GiB is skipped");
  CheckRefused("events scalars -", one_record, "none over 2.0 GiB is skipped");
}

TEST_CASE_METHOD(Capped, "A record that is larger than the memory is skipped") {
  const std::string record = File(Header(300 << 20)) + "; head -c 300M /dev/zero; printf crc.; ";
  const Outcome outcome = Ctl("import c - --skip-invalid", record + File(Framed("")));
  CHECK(outcome.out == "stored 1 record, 0 duplicates, 1 skipped\n");
  CHECK_THAT(outcome.err, Contains("is 314,572,800 bytes; the limit is 51,200"));
}

TEST_CASE_METHOD(Capped, "A line with no end is refused") {
  const std::string line = R"(printf '{"a":"'; tr '\0' x < /dev/zero)";
  CheckRefused("append c", line, "line 1 is too long");
  CheckRefused("events log run", line, "line 1 is too long");
  CheckRefused("schema set c -", line, "over the limit of 16.0 MiB");
  CheckRefused("import c -", line, "line 1 is too long");
  CheckRefused("model inspect -", line, "seems to be JSON");
}

TEST_CASE_METHOD(Capped, "A line of a gigabyte is skipped") {
  SKIP_IN_BUILD(!kMemoryIsReal, "it is about the cap");
  const std::string lines = R"(printf '{"a":"'; head -c 1G /dev/zero; printf '"}\n{"label":1}\n')";
  CHECK(Ctl("append c --skip-invalid", lines).out == "stored 1 record, 0 duplicates, 1 skipped\n");
}

TEST_CASE_METHOD(Capped, "Brackets that are nested 100000 deep are refused") {
  const std::string json = File(R"({"a":)" + std::string(100'000, '[') + std::string(100'000, ']'));
  CheckRefused("append c", json, "nested more than 64 deep");
  CheckRefused("events log run", json, "nested more than 64 deep");
  CheckRefused("schema set c -", File(Repeated("feature_map { value {", 100'000)), "line 1");
  CheckRefused("schema set c -", File("feature_map: " + std::string(100'000, '[')), "line 1");
  daemon_.Fill("c", 0, 1);
  const auto filter = [&](size_t brackets) {
    return Ctl(fmt::format("read c --where \"$({})\"", File(std::string(brackets, '('))), ":");
  };
  CHECK_THAT(filter(100'000).err, Contains("the limit is 16,384"));
  CHECK_THAT(filter(16'000).err, Contains("may nest 32 deep"));
}

TEST_CASE_METHOD(Capped, "Protobuf groups that are nested 100000 deep are refused") {
  const std::string groups = DeepGroups();
  CheckRefused("import c -", File(Framed(groups)), "the limit is 51,200");
  CheckRefused("import c -", File(Framed(groups.substr(75'000, 50'000))), "nested too deeply");
  CheckRefused("schema set c -", File(Nested({1, 2}, groups)), "not an ExampleParserConfiguration");
  CheckRefused("model inspect -", File(Nested({2, 2}, groups)), "is damaged at byte 8");
  CheckRefused("events show -", File(Framed(groups)), "not of events");
}

TEST_CASE_METHOD(Capped, "A short document cannot spell gigabytes of names or values") {
  std::string members;
  for (int i = 0; i < 100'000; ++i) members += fmt::format(R"("{}":1,)", i);
  const std::string nested =
      fmt::format(R"({{"{}":{{{}"z":1}}}})", Repeated("n", 1 << 20), members);
  CheckRefused("append c", File(nested), "names come to over 4.0 MiB");
  CheckRefused("events log run", File(R"({"step":1,"scalars":)" + nested + "}"),
               "tags come to over 4.0 MiB");
  CheckRefused("append c", File(R"({"a":[)" + Repeated("1,", 2'000'000) + "1]}"),
               "more than 262,144 values");
}

TEST_CASE_METHOD(Capped, "A schema with millions of empty parts is refused") {
  CheckRefused("schema set c -", File("feature_map: [" + Repeated("{},", 5'000'000) + "{}]"),
               "too many values; the limit is 1,000,000");
  const std::string list = "feature_map { value { fixed_len_feature { default_value { float_val: [";
  CheckRefused("schema set c -", File(list + Repeated("inf,", 4'000'000)), "too many values");
  CheckRefused("schema set c -", File(Repeated(Nested({1, 2}, ""), 500'000)), "has neither");
}

TEST_CASE_METHOD(Capped, "An event that would grow when parsed is refused") {
  CheckRefused("events show -", File(Framed(Nested({5}, Repeated(Nested({1}, ""), 8'000'000)))),
               "too many fields; the limit is 1,000,000");
  CheckRefused("events scalars -", File(Framed(Nested({5, 1, 8, 10}, Repeated("\1", 17 << 20)))),
               "bytes of text and numbers; the limit is 16.0 MiB");
  const Outcome graph = Ctl("events show -", File(Framed(Nested({4}, Repeated("g", 17 << 20)))));
  CHECK_THAT(graph.out, Contains(R"("graph_def":{"bytes":17825792})"));
}

TEST_CASE_METHOD(Capped, "A run with too many tags is refused") {
  std::string values;
  for (int i = 0; i <= 100'000; ++i) values += Nested({1, 1}, std::to_string(i));
  CheckRefused("events scalars -", File(Framed(Nested({5}, values))), "too many tags");
  std::string events;
  for (char c = 'a'; c <= 'q'; ++c) events += Framed(Nested({5, 1, 1}, std::string(1 << 20, c)));
  CheckRefused("events scalars -", File(events), "16.0 MiB in all");
}

TEST_CASE_METHOD(Capped, "A run with no end is refused") {
  SKIP_IN_BUILD(!kMemoryIsReal, "it is about the cap");
  const std::string point = Nested({1}, "\x15\1\2\3\4");
  const std::string events = Repeated(Framed(Nested({5}, Repeated(point, 1000))), 500);
  CheckRefused("events scalars -", Forever(Gzipped(File(events))),
               "too many points; the limit is 16,000,000", kLargeCapMiB);
}

TEST_CASE_METHOD(Capped, "A small model that would grow when parsed is refused") {
  const std::string empty = Nested({1}, "");
  const std::string numbers = Nested({1, 5, 2, 8, 10}, Repeated("\1", 2'000'000));
  for (const std::string& model : {
           Nested({2, 2}, Repeated(empty, 7'000'000)),               // Nodes.
           Nested({2, 2}, Repeated(numbers, 12)),                    // Constants.
           Nested({2, 7, 2, 2, 4, 51}, Repeated(empty, 2'000'000)),  // A list of results.
           Nested({2, 7, 2, 2, 4, 13}, Repeated("\1", 20'000'000)),  // Text to escape.
       }) {
    CheckRefused("model inspect -", File(model), "would take over 512.0 MiB of memory");
  }
}

TEST_CASE_METHOD(Capped, "A small model that would make a huge report is refused") {
  const std::string types =
      Nested({5}, Nested({1}, "sparse_types") + Nested({2, 1, 6}, Repeated("\1", 2'000'000)));
  std::string ids;
  for (int id = 0; id < 1'000'000; ++id) AppendVarint(id, ids);
  std::string parsers;
  std::string signature;
  for (int i = 0; i < 3000; ++i) {
    const std::string name = Nested({1}, std::to_string(i));
    parsers += Nested({1}, name + Nested({2}, "ParseExample") + Nested({3}, "x"));
    signature += Nested({1}, name + Nested({2}, Nested({1}, "x") + "\x10\x07")) +
                 Nested({2}, name + Nested({2}, name));
  }
  for (const std::string& model : {
           Nested({2, 2, 1}, Nested({2}, "ParseExample") + types),         // Features.
           Nested({2, 7, 2, 2, 2}, ids),                                   // Bound objects.
           Nested({2}, Nested({2}, parsers) + Nested({5, 2}, signature)),  // Inputs times parsers.
       }) {
    CheckRefused("model inspect -", File(model), "over 100,000,000 steps");
  }
}

TEST_CASE_METHOD(Capped, "A model's large constants are held only once") {
  SKIP_IN_BUILD(!kMemoryIsReal, "it is about the cap");
  // The model has four graphs, whose constants are holes in a sparse file.
  constexpr size_t kConstant = 50 << 20;
  std::string graph = Nested({2, 2, 1, 5, 2, 8, 10}, std::string(kConstant, 0));
  graph.resize(graph.size() - kConstant);
  const std::string make = fmt::format(
      "for i in 1 2 3 4; do {} >> model; truncate -s +{} model; done", File(graph), kConstant);
  REQUIRE(daemon_.Shell(make).status == 0);
  const Outcome outcome = Ctl("model inspect model", ":");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Contains("No signatures"));
}

TEST_CASE_METHOD(Capped, "A model with no end is refused") {
  SKIP_IN_BUILD(!kMemoryIsReal, "it is about the cap");
  CheckRefused("model inspect -", R"(printf '\x08\x01'; cat /dev/zero)",
               "over the limit of 1.0 GiB", 1024 + 512 + 64);
}

}  // namespace exampled
