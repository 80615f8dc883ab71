// The syntax tree of a filter. The grammar is in filter.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/filter/filter_number.h"

namespace exampled::filter {

// The limit on a filter's text. It leaves room for a list of a thousand identifiers.
inline constexpr size_t kMaxBytes = 16'384;
// The limit on comparisons and has() calls in one filter. It bounds the work for each record.
inline constexpr size_t kMaxTests = 256;
// The limit on nested parentheses and `not`. It bounds the depth of recursion.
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

// A node of the syntax tree.
struct Condition {
  // These are in order of precedence, lowest first.
  enum class Type : uint8_t { kOr, kAnd, kNot, kHas, kValues, kFeatureBucket, kPositionBucket };

  Type type = Type::kHas;
  std::vector<Condition> operands;  // Only kOr, kAnd and kNot have operands.
  size_t key = 0;                   // An index into Expression::keys.
  int64_t buckets = 0;
  Operator op = Operator::kEqual;
  // A comparison's literals are all in one of these two lists, sorted and without duplicates.
  std::vector<Number> numbers;
  std::vector<std::string> texts;
};

// A whole filter: its syntax tree, and the feature keys that it names.
struct Expression {
  Condition root;
  std::vector<std::string> keys;  // Each key is here once.
};

StatusOr<Expression> Parse(std::string_view text);

std::string CanonicalText(const Expression& expression);

}  // namespace exampled::filter
