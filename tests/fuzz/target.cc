#include "tests/fuzz/target.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <exampled/example_builder.h>

#include "base/text.h"
#include "base/wire_format.h"
#include "formats/tfrecord/tfrecord.h"
#include "tests/support/files.h"

namespace exampled::fuzz {
namespace {

class StepDecoder : public Input::Decoder {
 public:
  explicit StepDecoder(size_t step) : step_(step) {}

  StatusOr<size_t> Decode(Input& from, std::span<char> to) override {
    const size_t count = from.buffered().copy(to.data(), std::min(step_, to.size()));
    from.Consume(count);
    return count;
  }

 private:
  size_t step_;
};

}  // namespace

void Fail(const char* property, const char* file, int line) {
  fmt::print(stderr, "{}:{}: this does not hold: {}\n", file, line, property);
  std::abort();
}

void ExpectOk(const Status& status) {
  if (!status.ok()) fmt::print(stderr, "{}\n", Printable(Message(status)));
  EXPECT(status.ok());
}

void ExpectPrintable(std::string_view text) {
  EXPECT(IsUtf8(text));
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t i = 0; i < text.size(); ++i) {
    EXPECT(bytes[i] >= ' ' ? bytes[i] != 0x7f : bytes[i] == '\n');
    EXPECT(bytes[i] != 0xc2 || bytes[i + 1] >= 0xa0);
  }
}

bool Accepted(const Status& status) {
  EXPECT(status.ok() == Message(status).empty());
  ExpectPrintable(Message(status));
  return status.ok();
}

std::string Field(uint32_t number, std::string_view bytes) {
  std::string field;
  AppendField(number, bytes, field);
  return field;
}

std::string NestedGroups(int levels) {
  return std::string(levels, Tag(14, WireType::kStartGroup)) +
         std::string(levels, Tag(14, WireType::kEndGroup));
}

Input InSteps(std::string_view bytes, size_t step) {
  Input input = Input::FromBytes(bytes);
  input.DecodeWith(std::make_unique<StepDecoder>(step));
  return input;
}

const Strings& SampleExamples() {
  const auto entry = [](std::string_view key, const std::string& value) {
    return Field(1, Field(1, key) + Field(2, value));
  };
  static const Strings examples = {
      "", ExampleBuilder().Int64("a", 3).Floats("b", {0.5f, -2.f}).Bytes("c", "hi").Build(),
      ExampleBuilder().Int64s("a", {INT64_MIN, 0, 300, INT64_MAX}).Bytes("c/é", "\xff").Build(),
      ExampleBuilder().Float("a", __builtin_nanf("")).Int64s("b", {}).Bytes("c", "").Build(),
      ExampleBuilder().BytesList("a", {"x", std::string(200, 'y')}).Float("b", 1e38f).Build(),
      // No kind, values that are not packed, and a kind that replaces another.
      Field(1, entry("a", "") + entry("b", Field(3, "\x08\x01\x08\x02")) +
                   entry("c", Field(1, Field(1, "z")) + Field(2, "\x0d\x01\x02\x03\x04"))),
      ExampleBuilder().Int64("a", 1).Build() +
          Field(2, entry("steps", Field(1, Field(3, Field(1, "\x05\x06"))) + Field(1, ""))),
      Field(1, entry("a", Field(3, NestedGroups(96)))) + Field(9, "unknown")};
  return examples;
}

Strings SharedFiles(std::string_view folder) {
  Strings paths;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(SharedPath(folder), absent)) {
    if (entry.is_regular_file()) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  for (std::string& path : paths) path = ReadFile(path);
  return paths;
}

Strings SharedRecords(std::string_view folder) {
  constexpr int kRecordsOfEach = 8;
  Strings records;
  for (const std::string& file : SharedFiles(folder)) {
    TfRecordReader reader = ValueOf(TfRecordReader::Open(Input::FromBytes(file), 64 << 10));
    for (int i = 0; i < kRecordsOfEach && reader.Next(); ++i) {
      records.emplace_back(reader.record().data);
    }
  }
  return records;
}

}  // namespace exampled::fuzz
