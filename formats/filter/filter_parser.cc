#include <algorithm>

#include "formats/filter/filter_expression.h"
#include "formats/filter/filter_lexer.h"

namespace exampled::filter {
namespace {

using Type = Condition::Type;

template <typename T>
void SortDistinct(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

// A recursive-descent parser for the grammar in filter.h.
class Parser {
 public:
  Parser(std::string_view text, std::vector<Lexeme> lexemes)
      : text_(text), lexemes_(std::move(lexemes)) {}

  StatusOr<Expression> ParseAll() {
    ASSIGN_OR_RETURN(Condition root, ParseChain(Type::kOr, 0));
    if (Peek().type != Lexeme::Type::kEnd) return Error(R"(expected "and", "or" or the end)");
    return Expression{std::move(root), std::move(keys_)};
  }

 private:
  const Lexeme& Peek(size_t ahead = 0) const {
    return lexemes_[std::min(next_ + ahead, lexemes_.size() - 1)];
  }

  std::optional<Number> PeekNumber() const {
    return Peek().type == Lexeme::Type::kWord ? Number::Parse(Peek().text) : std::nullopt;
  }

  bool Take(std::string_view spelling) {
    if (!Peek().Is(spelling)) return false;
    ++next_;
    return true;
  }

  bool TakePair(std::string_view first, std::string_view second) {
    return Peek(1).Is(second) && Take(first) && Take(second);
  }

  Status Error(std::string_view cause) const { return SyntaxError(text_, Peek().offset, cause); }

  Status Expect(std::string_view symbol) {
    return Take(symbol) ? OkStatus() : Error(fmt::format("expected \"{}\"", symbol));
  }

  // Parses operands that are joined by "or", or by "and".
  StatusOr<Condition> ParseChain(Type type, int depth) {
    Condition chain{.type = type};
    do {
      ASSIGN_OR_RETURN(chain.operands.emplace_back(),
                       type == Type::kOr ? ParseChain(Type::kAnd, depth) : ParseCondition(depth));
    } while (Take(type == Type::kOr ? "or" : "and"));
    if (chain.operands.size() == 1) return std::move(chain.operands[0]);
    return chain;
  }

  StatusOr<Condition> ParseCondition(int depth) {
    if (depth == kMaxNesting && (Peek().Is("not") || Peek().Is("("))) {
      return Error(fmt::format("parentheses and \"not\" may nest {} deep", kMaxNesting));
    }
    Condition condition;
    if (Take("not")) {
      condition.type = Type::kNot;
      ASSIGN_OR_RETURN(condition.operands.emplace_back(), ParseCondition(depth + 1));
    } else if (Take("(")) {
      ASSIGN_OR_RETURN(condition, ParseChain(Type::kOr, depth + 1));
      if (!Take(")")) return Error(R"-(expected "and", "or" or ")")-");
    } else if (++tests_ > kMaxTests) {
      return Error(
          fmt::format("a filter may have {} tests; \"in\" tries many values in one", kMaxTests));
    } else if (TakePair("has", "(")) {
      condition.type = Type::kHas;
      ASSIGN_OR_RETURN(condition.key, ParseKey());
      RETURN_IF_ERROR(Expect(")"));
    } else {
      RETURN_IF_ERROR(ParseSubject(condition));
      RETURN_IF_ERROR(ParseTest(condition));
    }
    return condition;
  }

  StatusOr<size_t> ParseKey() {
    if (Peek().type != Lexeme::Type::kQuoted && !IsBareKey(Peek().text)) {
      return Error(Peek().type == Lexeme::Type::kWord
                       ? "expected a feature's key; if this is one, put it in quotes"
                       : "expected a feature's key");
    }
    const std::string& key = lexemes_[next_++].text;
    const size_t index = std::find(keys_.begin(), keys_.end(), key) - keys_.begin();
    if (index == keys_.size()) keys_.push_back(key);
    return index;
  }

  Status ParseSubject(Condition& condition) {
    if (!TakePair("bucket", "(")) {
      if (IsBareKey(Peek().text) && Peek(1).Is("("))
        return Error("the functions are has and bucket");
      condition.type = Type::kValues;
      ASSIGN_OR_RETURN(condition.key, ParseKey());
      return OkStatus();
    }
    condition.type =
        PeekNumber() && !Peek(1).Is(",") ? Type::kPositionBucket : Type::kFeatureBucket;
    if (condition.type == Type::kFeatureBucket) {
      ASSIGN_OR_RETURN(condition.key, ParseKey());
      if (!Take(",")) return Error("expected a comma and the number of buckets");
    }
    const std::optional<Number> count = PeekNumber();
    if (!count || count->side != 0 || count->whole < 1) {
      return Error("expected the number of buckets, a whole number from 1");
    }
    ++next_;
    condition.buckets = count->whole;
    return Expect(")");
  }

  StatusOr<Operator> ParseOperator() {
    if (TakePair("not", "in")) return Operator::kNotIn;
    for (size_t i = 0; i < kOperatorNames.size(); ++i) {
      if (Take(kOperatorNames[i])) return static_cast<Operator>(i);
    }
    return Error(R"(expected ==, !=, <, <=, >, >=, "in" or "not in")");
  }

  Status ParseTest(Condition& condition) {
    ASSIGN_OR_RETURN(condition.op, ParseOperator());
    if (condition.op != Operator::kIn && condition.op != Operator::kNotIn) {
      return ParseLiteral(condition);
    }
    RETURN_IF_ERROR(Expect("("));
    do {
      RETURN_IF_ERROR(ParseLiteral(condition));
    } while (Take(","));
    SortDistinct(condition.numbers);
    SortDistinct(condition.texts);
    return Take(")") ? OkStatus() : Error(R"-(expected "," or ")")-");
  }

  Status ParseLiteral(Condition& condition) {
    std::optional<Number> number = PeekNumber();
    if (Peek().Is("true")) number = Number::Parse("1");
    if (Peek().Is("false")) number = Number::Parse("0");
    if (number) {
      condition.numbers.push_back(*std::move(number));
    } else if (condition.type != Type::kValues) {
      return Error("expected a number to compare the bucket with");
    } else if (Peek().type == Lexeme::Type::kQuoted) {
      condition.texts.push_back(Peek().text);
    } else {
      return Error("expected a number, or text in quotes");
    }
    if (!condition.numbers.empty() && !condition.texts.empty()) {
      return Error("a list holds numbers or text, not both");
    }
    ++next_;
    return OkStatus();
  }

  std::string_view text_;
  std::vector<Lexeme> lexemes_;
  size_t next_ = 0;
  size_t tests_ = 0;
  std::vector<std::string> keys_;
};

}  // namespace

StatusOr<Expression> Parse(std::string_view text) {
  ASSIGN_OR_RETURN(std::vector<Lexeme> lexemes, Split(text));
  return Parser(text, std::move(lexemes)).ParseAll();
}

}  // namespace exampled::filter
