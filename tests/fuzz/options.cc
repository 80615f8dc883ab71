// Text from a command line or a configuration: filters, tokens, durations, sizes and numbers.
#include <absl/strings/numbers.h>

#include "base/text.h"
#include "base/units.h"
#include "formats/filter/bucket.h"
#include "formats/filter/filter.h"
#include "tests/fuzz/example_checks.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/tokens.h"

namespace exampled::fuzz {
namespace {

using filter::Condition;
using filter::Operator;
using Type = Condition::Type;

// Tries every literal, where the real evaluator searches a sorted list.
template <typename Literals, typename Compare>
bool Passes(Operator op, const Literals& literals, Compare compare) {
  bool equal = false;
  for (const auto& literal : literals) equal |= std::is_eq(compare(literal));
  if (op == Operator::kEqual || op == Operator::kIn) return equal;
  if (op == Operator::kNotEqual || op == Operator::kNotIn) return !equal;
  const bool below = op == Operator::kLess || op == Operator::kAtMost;
  return (equal && (op == Operator::kAtMost || op == Operator::kAtLeast)) ||
         (below ? std::is_lt(compare(literals[0])) : std::is_gt(compare(literals[0])));
}

template <typename T>
bool NumberPasses(T value, const Condition& test) {
  return Passes(test.op, test.numbers, [&](const auto& number) { return Compare(value, number); });
}

bool ValuesPass(const tf::Feature& feature, const Condition& test) {
  bool any = false;
  if (test.numbers.empty()) {
    for (const std::string& value : feature.bytes_list().value()) {
      any |= Passes(test.op, test.texts, [&](const std::string& text) { return value <=> text; });
    }
    return any;
  }
  for (const int64_t value : feature.int64_list().value()) any |= NumberPasses(value, test);
  for (const float value : feature.float_list().value()) any |= NumberPasses(value, test);
  return any;
}

// The filter's meaning, over what protobuf parsed.
bool Holds(const Condition& test, const Strings& keys, const tf::Example& example,
           uint64_t position) {
  size_t holding = 0;
  for (const Condition& operand : test.operands) holding += Holds(operand, keys, example, position);
  if (test.type == Type::kOr) return holding > 0;
  if (test.type == Type::kAnd) return holding == test.operands.size();
  if (test.type == Type::kNot) return holding == 0;
  std::optional<uint64_t> hash = HashPosition(position);
  if (test.type != Type::kPositionBucket) {
    const auto found = example.features().feature().find(keys[test.key]);
    if (found == example.features().feature().end()) return false;
    if (test.type == Type::kHas) return true;
    if (test.type == Type::kValues) return ValuesPass(found->second, test);
    hash = HashFeature(FeatureView(Canonical(found->second)));
  }
  return hash && NumberPasses(static_cast<int64_t>(*hash % test.buckets), test);
}

void CheckFilter(std::string_view text) {
  static const std::vector<tf::Example> parsed = [] {
    std::vector<tf::Example> all;
    for (const std::string& example : SampleExamples()) all.push_back(ParsedExample(example));
    return all;
  }();
  StatusOr<Filter> first = Filter::Parse(text);
  if (!Accepted(first.status())) return;
  ExpectPrintable(first->text());
  Filter second = ValueOf(Filter::Parse(first->text()));
  EXPECT(second.text() == first->text());
  const filter::Expression expression = ValueOf(filter::Parse(text));
  for (size_t i = 0; i < parsed.size(); ++i) {
    const bool holds = Holds(expression.root, expression.keys, parsed[i], i);
    EXPECT(first->Matches(SampleExamples()[i], i) == holds);
    EXPECT(second.Matches(SampleExamples()[i], i) == holds);
  }
  for (const std::string& warning : first->TakeWarnings(true)) ExpectPrintable(warning);
}

void CheckQuantities(const std::string& text) {
  if (const auto duration = ParseDuration(text); Accepted(duration.status())) {
    EXPECT(duration->count() >= 0);
    EXPECT(ValueOf(ParseDuration(FormatDuration(*duration))) == *duration);
  }
  if (const auto size = ParseByteSize(text); Accepted(size.status())) {
    EXPECT(*size <= 1'000'000'000'000'000'000);
    EXPECT(ValueOf(ParseByteSize(std::to_string(*size))) == *size);
  }
  uint64_t number = 0;
  const bool whole =
      text.find_first_not_of("0123456789") == std::string::npos && absl::SimpleAtoi(text, &number);
  const StatusOr<uint64_t> parsed = ParseWholeNumber(text, 0, UINT64_MAX);
  EXPECT(Accepted(parsed.status()) == whole && parsed.value_or(number) == number);
}

void Check(std::string_view input) {
  CheckFilter(input);
  CheckTokens(input);
  CheckQuantities(std::string(input));
}

Strings Seeds() {
  Strings seeds = {R"(a in (1, 3, 300) and not (c == "hi" or b < 0.5) and has(c/é))",
                   R"(bucket(a, 100) < 90 or bucket(7) not in (0, 1))",
                   R"('a' >= 'x\x00\n' or b != -1e-3 and a <= 9223372036854775807 or b > inf)",
                   R"(b in (-2, 0.5, 1e38, true) or c not in ("", "\xff"))",
                   std::string(32, '(') + "a == 3" + std::string(32, ')'),
                   "1h30m0.5s",
                   "52w 1d",
                   "2.5 GiB",
                   "18446744073709551615"};
  // Values that the sample examples have, where one operator differs from its neighbour.
  for (const std::string_view op : {"==", "!=", "<", "<=", ">", ">="}) {
    for (const char* test : {"a {} 3", "b {} -2", "b {} 0.5", "c {} 'hi'"}) {
      seeds.push_back(fmt::format(fmt::runtime(test), op));
    }
  }
  for (const std::string& seed : TokenSeeds()) seeds.push_back(seed);
  return seeds;
}

}  // namespace

const Target kOptions = {
    Check, Seeds,
    R"(and or not in has( bucket( true false inf == != <= >= \x e-999990 ms )"
    "KiB TB 9223372036854775808 ex1. \xff\xff\xff\xff\x0f \xfe\xff\xff\xff\xff\xff\x03"};

}  // namespace exampled::fuzz
