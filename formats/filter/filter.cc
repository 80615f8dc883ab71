#include "formats/filter/filter.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/example/example.h"
#include "formats/filter/bucket.h"

namespace exampled {
namespace {

using filter::Condition;
using filter::Operator;
using Type = Condition::Type;

std::partial_ordering Compare(std::string_view value, std::string_view literal) {
  return value <=> literal;
}

// A NaN is unordered, so it passes only != and "not in".
template <typename Value, typename Literal>
bool Passes(Value value, Operator op, const std::vector<Literal>& literals) {
  // Finds the first literal that is not below the value, or else the last literal.
  const auto nearest =
      std::partition_point(literals.begin(), literals.end() - 1,
                           [&](const Literal& x) { return std::is_gt(Compare(value, x)); });
  const std::partial_ordering order = Compare(value, *nearest);
  switch (op) {
    case Operator::kEqual:
    case Operator::kIn:
      return std::is_eq(order);
    case Operator::kNotEqual:
    case Operator::kNotIn:
      return std::is_neq(order);
    case Operator::kLess:
      return std::is_lt(order);
    case Operator::kAtMost:
      return std::is_lteq(order);
    case Operator::kGreater:
      return std::is_gt(order);
    case Operator::kAtLeast:
      return std::is_gteq(order);
  }
  return false;
}

bool AnyValuePasses(const FeatureView& feature, const Condition& test) {
  if (test.numbers.empty()) {
    return feature.AnyBytes([&](auto value) { return Passes(value, test.op, test.texts); });
  }
  const auto passes = [&](auto value) { return Passes(value, test.op, test.numbers); };
  return feature.AnyInt64(passes) || feature.AnyFloat(passes);
}

bool BucketPasses(std::optional<uint64_t> hash, const Condition& test) {
  return hash && Passes(static_cast<int64_t>(*hash % test.buckets), test.op, test.numbers);
}

Status CheckLength(std::string_view what, std::string_view text) {
  if (text.size() <= filter::kMaxBytes) return OkStatus();
  return InvalidArgument("{} is {} bytes; the limit is {}", what, Commas(text.size()),
                         Commas(filter::kMaxBytes));
}

}  // namespace

StatusOr<Filter> Filter::Parse(std::string_view text) {
  RETURN_IF_ERROR(CheckLength("the filter", text));
  ASSIGN_OR_RETURN(filter::Expression expression, filter::Parse(text));
  Filter parsed(std::move(expression));
  RETURN_IF_ERROR(CheckLength("with standard spacing and spelling, the filter", parsed.text()));
  return parsed;
}

Filter::Filter(filter::Expression expression)
    : expression_(std::move(expression)),
      text_(filter::CanonicalText(expression_)),
      features_(expression_.keys.size()) {
  NoteComparisons(expression_.root);
}

void Filter::NoteComparisons(const Condition& condition) {
  for (const Condition& operand : condition.operands) NoteComparisons(operand);
  tests_positions_ |= condition.type == Type::kPositionBucket;
  if (condition.type != Type::kValues) return;
  Feature& feature = features_[condition.key];
  (condition.numbers.empty() ? feature.compared_with_text : feature.compared_with_number) = true;
}

bool Filter::Matches(std::string_view example, uint64_t position) {
  ++records_;
  if (reads_examples()) FindFeatures(example);
  return Holds(expression_.root, position);
}

// Kinds are checked here and not in the comparisons, so that a test that is short-circuited by
// "and" or "or" still gives its warning.
void Filter::FindFeatures(std::string_view example) {
  for (Feature& feature : features_) feature.current.reset();
  ForEachFeature(example, [&](std::string_view key, const FeatureView& view) {
    for (size_t i = 0; i < features_.size(); ++i) {
      if (key == expression_.keys[i]) features_[i].current = view;
    }
  });
  for (Feature& feature : features_) {
    if (!feature.current) continue;
    feature.seen = true;
    const FeatureKind kind = feature.current->kind();
    if (kind == FeatureKind::kNone) continue;
    if (kind == FeatureKind::kBytes ? feature.compared_with_number : feature.compared_with_text) {
      feature.wrong_kind = kind;
    }
  }
}

bool Filter::Holds(const Condition& condition, uint64_t position) const {
  const auto holds = [&](const Condition& operand) { return Holds(operand, position); };
  const auto feature = [&]() -> const auto& { return features_[condition.key].current; };
  switch (condition.type) {
    case Type::kOr:
      return std::any_of(condition.operands.begin(), condition.operands.end(), holds);
    case Type::kAnd:
      return std::all_of(condition.operands.begin(), condition.operands.end(), holds);
    case Type::kNot:
      return !holds(condition.operands[0]);
    case Type::kHas:
      return feature().has_value();
    case Type::kValues:
      return feature() && AnyValuePasses(*feature(), condition);
    case Type::kFeatureBucket:
      return feature() && BucketPasses(HashFeature(*feature()), condition);
    case Type::kPositionBucket:
      return BucketPasses(HashPosition(position), condition);
  }
  return false;
}

bool Filter::MayMatchLike(std::string_view key, std::string_view example) {
  FindFeatures(example);
  const bool may = MayBe(true, expression_.root, std::ranges::find(keys(), key) - keys().begin());
  // If this fails, it is the only one of its kind that the filter will see.
  records_ += may ? 0 : 1;
  return may;
}

bool Filter::MayBe(bool outcome, const Condition& condition, size_t known) const {
  const auto may = [&](const Condition& operand) { return MayBe(outcome, operand, known); };
  switch (condition.type) {
    case Type::kOr:
    case Type::kAnd:
      return (condition.type == Type::kOr) == outcome
                 ? std::ranges::any_of(condition.operands, may)
                 : std::ranges::all_of(condition.operands, may);
    case Type::kNot:
      return MayBe(!outcome, condition.operands[0], known);
    case Type::kPositionBucket:
      return true;
    default:
      return condition.key != known || Holds(condition, 0) == outcome;
  }
}

std::vector<std::string> Filter::TakeWarnings(bool finished) {
  std::vector<std::string> warnings;
  for (size_t i = 0; i < features_.size(); ++i) {
    Feature& feature = features_[i];
    const std::string& key = expression_.keys[i];
    if (feature.wrong_kind != FeatureKind::kNone &&
        !std::exchange(feature.warned_wrong_kind, true)) {
      const bool text = feature.wrong_kind == FeatureKind::kBytes;
      warnings.push_back(fmt::format(
          "the filter compares feature {} with {}, which never matches its {} values; write the "
          "literal {} quotes",
          Quote(key), text ? "a number" : "text", KindName(feature.wrong_kind),
          text ? "in" : "without"));
    }
    if (finished && records_ > 0 && !feature.seen && !std::exchange(feature.warned_unseen, true)) {
      warnings.push_back(
          fmt::format("the filter names feature {}, which is missing from the {} read", Quote(key),
                      Plural(records_, "record")));
    }
  }
  return warnings;
}

}  // namespace exampled
