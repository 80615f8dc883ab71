// A parsed filter: what the parser makes and the evaluator runs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/filter_number.h"
#include "proto/status.h"

namespace exampled::filter {

// Room for a list of a thousand identifiers.
inline constexpr size_t kMaxBytes = 16'384;
// Comparisons and has() in one filter, which bound the work for one record.
inline constexpr size_t kMaxTests = 256;
// Parentheses and `not` inside one another, which bound the stack.
inline constexpr int kMaxNesting = 32;

enum class Operator : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kAtMost,
  kGreater,
  kAtLeast,
  kIn,
  kNotIn
};

inline constexpr std::array<std::string_view, 8> kOperatorNames = {
    "==", "!=", "<", "<=", ">", ">=", "in", "not in"};

struct Condition {
  // From the loosest binding to the tightest.
  enum class Type : uint8_t { kOr, kAnd, kNot, kHas, kValues, kFeatureBucket, kPositionBucket };

  Type type = Type::kHas;
  std::vector<Condition> operands;  // Of kOr, kAnd and kNot.
  size_t key = 0;                   // An index into Expression::keys.
  int64_t buckets = 0;
  Operator op = Operator::kEqual;
  // A comparison's literals are all in one of these, ascending and distinct.
  std::vector<Number> numbers;
  std::vector<std::string> texts;
};

struct Expression {
  Condition root;
  std::vector<std::string> keys;  // Distinct.
};

StatusOr<Expression> Parse(std::string_view text);

std::string CanonicalText(const Expression& expression);

}  // namespace exampled::filter
