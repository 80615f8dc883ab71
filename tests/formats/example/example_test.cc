#include "formats/example/example.h"

#include <map>
#include <random>

#include <exampled/example_builder.h>
#include <exampled/limits.h>

#include "base/protobuf.h"
#include "base/text.h"
#include "exampled/proto/example.pb.h"
#include "tests/support/fields.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

std::string WithFeature(std::string_view feature) {
  return Field(1, Field(1, Field(1, "k") + Field(2, feature)));
}

// Writes examples in the ways that protobuf allows, and now and then in a way that it does not.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::string Example() {
    std::string bytes = Message(3, [&] { return Map(Below(4) == 0 ? 2 : 1); });
    while (!bytes.empty() && Below(4) == 0) {
      const size_t at = Below(bytes.size());
      const size_t damage = Below(4);
      if (damage == 0) bytes[at] = static_cast<char>(bytes[at] ^ 1 << Below(8));
      if (damage == 1) bytes.erase(at, 1);
      if (damage == 2) bytes.insert(at, Noise(1));
      if (damage == 3) bytes.resize(at);
    }
    return bytes;
  }

 private:
  size_t Below(size_t bound) { return random_() % bound; }

  std::string Noise(size_t size) {
    std::string bytes(size, 0);
    for (char& byte : bytes) byte = static_cast<char>(random_());
    return bytes;
  }

  // At times padded up to `longest` bytes or one more, and with stray bits in the last.
  std::string Varint(uint64_t value, size_t longest) {
    std::string bytes;
    AppendVarint(value, bytes);
    if (Below(40) != 0) return bytes;
    for (const size_t size = 1 + Below(longest + 1); bytes.size() < size; bytes.push_back(0)) {
      bytes.back() |= '\x80';
    }
    if (bytes.size() == longest && Below(2) == 0) bytes.back() |= static_cast<char>(Below(8) << 4);
    return bytes;
  }

  std::string Number() { return Varint(random_() >> Below(64), 10); }
  std::string Start(uint32_t number, WireType type) { return Varint(Tag(number, type), 5); }
  std::string Delimited(uint32_t number, const std::string& bytes) {
    return Start(number, WireType::kBytes) + Varint(bytes.size(), 5) + bytes;
  }

  // A field of any type, whose number may be one that the message knows.
  std::string Stray() {
    const uint32_t number = Below(2) == 0 ? 1 + Below(4) : random_() >> (35 + Below(24));
    const size_t form = Below(9);
    if (form < 2) return Start(number, WireType::kVarint) + Number();
    if (form < 4) return Start(number, WireType::kFixed32) + Noise(4);
    if (form < 6) return Start(number, WireType::kFixed64) + Noise(8);
    if (form < 8) return Delimited(number, Noise(Below(3)));
    return Start(number, WireType::kStartGroup) + Stray() + Start(number, WireType::kEndGroup);
  }

  template <typename Make>
  std::string Message(size_t most_fields, Make make_field) {
    std::string bytes;
    for (size_t n = Below(most_fields + 1); n > 0; --n) {
      bytes += Below(12) == 0 ? Stray() : make_field();
    }
    return bytes;
  }

  std::string Values(uint32_t kind) {
    if (kind == 1) return Delimited(1, Noise(Below(10) == 0 ? 120 + Below(20) : Below(4)));
    if (kind == 2 && Below(2) == 0) return Start(1, WireType::kFixed32) + Noise(4);
    if (kind == 2) return Delimited(1, Noise(4 * Below(4) + (Below(50) == 0)));
    if (Below(2) == 0) return Start(1, WireType::kVarint) + Number();
    std::string run;
    for (size_t n = Below(8); n > 0; --n) run += Number();
    return Delimited(1, run);
  }

  std::string Feature() {
    return Message(3, [&] {
      const uint32_t kind = 1 + Below(3);
      return Delimited(kind, Message(3, [&] { return Values(kind); }));
    });
  }

  std::string Key() {
    if (Below(4) != 0) return std::string(Below(3), 'k');
    // Two characters, then a surrogate, an overlong form, one past U+10FFFF and a stray byte.
    constexpr std::array kOdd = {"é", "😀", "\xed\xa0\x80", "\xc0\x80", "\xf4\x90\x80\x80", "\x80"};
    return std::string(Below(12), 'a') + kOdd[Below(Below(3) == 0 ? kOdd.size() : 2)] +
           std::string(Below(12), 'z');
  }

  // Features, or FeatureLists if `number` is 2.
  std::string Map(uint32_t number) {
    const auto step = [&] { return Delimited(1, Feature()); };
    const auto key_or_value = [&] {
      if (Below(3) == 0) return Delimited(1, Key());
      return Delimited(2, number == 1 ? Feature() : Message(2, step));
    };
    const auto entry = [&] {
      if (number == 2 || Below(2) == 0) return Delimited(1, Message(4, key_or_value));
      return Delimited(1, Delimited(1, Key()) + Delimited(2, Feature()));
    };
    return Delimited(number, Message(3, entry));
  }

  std::mt19937_64 random_;
};

// Features by key, in protobuf's canonical encoding, in which a NaN equals itself.
using Contents = std::map<std::string, std::string>;

template <typename Map>
Contents Canonical(Map& map) {
  Contents contents;
  for (auto& [key, value] : map) {
    value.DiscardUnknownFields();
    contents[key] = value.SerializeAsString();
  }
  return contents;
}

tf::Feature ToMessage(const FeatureView& view) {
  tf::Feature feature;
  if (view.kind() == FeatureKind::kBytes) feature.mutable_bytes_list();
  if (view.kind() == FeatureKind::kFloat) feature.mutable_float_list();
  if (view.kind() == FeatureKind::kInt64) feature.mutable_int64_list();
  view.ForEachBytes([&](auto v) { feature.mutable_bytes_list()->add_value(std::string(v)); });
  view.ForEachFloat([&](float value) { feature.mutable_float_list()->add_value(value); });
  view.ForEachInt64([&](int64_t value) { feature.mutable_int64_list()->add_value(value); });
  const size_t size = feature.bytes_list().value_size() + feature.float_list().value_size() +
                      feature.int64_list().value_size();
  if (view.size() != size) FAIL("size() is " << view.size() << " for " << size << " values");
  return feature;
}

// Fails unless we and protobuf agree on the bytes. Returns whether they are an Example.
bool CompareAsExample(const std::string& bytes) {
  tf::Example parsed;
  const bool valid = parsed.ParseFromString(bytes);
  if (ValidateExample(bytes).ok() != valid) FAIL("valid: " << valid << ": " << Printable(bytes));
  if (!valid) return false;
  Contents seen;
  ForEachFeature(bytes, [&](std::string_view key, const FeatureView& feature) {
    seen[std::string(key)] = ToMessage(feature).SerializeAsString();
  });
  if (seen != Canonical(*parsed.mutable_features()->mutable_feature())) FAIL(Printable(bytes));
  return true;
}

bool CompareAsSequence(const std::string& bytes) {
  tf::SequenceExample parsed;
  const bool valid = parsed.ParseFromString(bytes);
  if (ValidateSequenceExample(bytes).ok() != valid) FAIL(valid << ": " << Printable(bytes));
  if (!valid) return false;
  Contents seen;
  ForEachFeatureList(bytes, [&](std::string_view key, const FeatureListView& view) {
    tf::FeatureList list;
    view.ForEachStep([&](const FeatureView& step) { *list.add_feature() = ToMessage(step); });
    seen[std::string(key)] = list.SerializeAsString();
  });
  if (seen != Canonical(*parsed.mutable_feature_lists()->mutable_feature_list())) {
    FAIL(Printable(bytes));
  }
  return true;
}

}  // namespace

TEST_CASE("The validator and the views agree with protobuf on odd and damaged examples") {
  SilenceProtobufLog();
  constexpr int kCases = 30'000;
  Generator generator(1);
  int examples = 0;
  int sequences = 0;
  for (int i = 0; i < kCases; ++i) {
    const std::string bytes = generator.Example();
    examples += CompareAsExample(bytes);
    sequences += CompareAsSequence(bytes);
  }
  CHECK(sequences > kCases / 3);
  CHECK(examples > sequences);
  CHECK(examples < kCases * 5 / 6);
}

TEST_CASE("Groups nest as deeply as protobuf lets them at every level of an example") {
  const std::vector<uint32_t> path = GENERATE(std::vector<uint32_t>{1, 1, 2, 3},  //
                                              std::vector<uint32_t>{2, 1, 2, 1, 3});
  for (size_t level = 0; level <= path.size(); ++level) {
    for (const size_t depth : {100, 101}) {
      std::string bytes = std::string(depth - level, Tag(9, WireType::kStartGroup)) +
                          std::string(depth - level, Tag(9, WireType::kEndGroup));
      for (size_t i = level; i > 0; --i) bytes = Field(path[i - 1], bytes);
      CompareAsExample(bytes);
      CHECK(CompareAsSequence(bytes) == (depth == 100));
    }
  }
}

TEST_CASE("A packed integer may have ten bytes but not eleven wherever it lies in its list") {
  for (size_t before = 0; before < 18; ++before) {
    for (size_t after = 0; after < 10; ++after) {
      for (const size_t size : {10, 11}) {
        const std::string run =
            std::string(before, 1) + std::string(size - 1, '\xff') + std::string(1 + after, 1);
        CHECK(CompareAsExample(WithFeature(Field(3, Field(1, run)))) == (size == 10));
      }
    }
  }
}

TEST_CASE("An example may be empty or fill the limit but not pass it") {
  const auto sized = [](size_t size) {
    return ExampleBuilder().Bytes("k", std::string(size - 23, 'x')).Build();
  };
  REQUIRE(sized(kMaxExampleBytes).size() == 51'200);
  REQUIRE_OK(ValidateExample({}));
  REQUIRE_OK(ValidateExample(sized(51'200)));
  CHECK(Message(ValidateExample(sized(51'201))) == "is 51,201 bytes; the limit is 51,200");
  REQUIRE_OK(CheckExampleSize(51'200));
  CHECK_ERROR(CheckExampleSize(61'440), kInvalidArgument, "is 61,440 bytes; the limit is 51,200");
}

TEST_CASE("An invalid example is refused with the cause and its place") {
  const std::string good = ExampleBuilder().Int64("k", 1).Build();
  CHECK(Message(ValidateExample(good + good.substr(0, 5))) ==
        "is not a valid tf.Example: a field is cut short or overlong, at its byte 14");
  CHECK_ERROR(ValidateExample(good + '\0'), kInvalidArgument, "starts this way, at its byte 14");
  CHECK_ERROR(ValidateExample("{"), kInvalidArgument, "a group is malformed");
  CHECK_ERROR(ValidateExample(ExampleBuilder().Int64("\xff", 1).Build()), kInvalidArgument,
              "a key is not UTF-8, at its byte 6");
  CHECK_ERROR(ValidateExample(WithFeature(Field(2, Field(1, "abc")))), kInvalidArgument,
              "a float list ends within a value, at its byte 13");
  CHECK_ERROR(ValidateExample(WithFeature(Field(3, Field(1, "\x80")))), kInvalidArgument,
              "an int64 list has a cut or overlong value");
}

TEST_CASE("A missing feature and one with no kind and an empty list are told apart") {
  CHECK_FALSE(FindFeature(WithFeature(""), "other").has_value());
  CHECK(FindFeature(WithFeature(""), "k").value().kind() == FeatureKind::kNone);
  CHECK(FindFeature(WithFeature(Field(2, "")), "k").value().kind() == FeatureKind::kFloat);
}

}  // namespace exampled
