// The canonical text of a filter. Cursors store it, so it never changes.
#include "base/text.h"
#include "formats/filter/filter_expression.h"
#include "formats/filter/filter_lexer.h"

namespace exampled::filter {
namespace {

using Type = Condition::Type;

std::string Quoted(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') escaped += '\\';
    escaped += byte;
  }
  return '"' + Printable(escaped) + '"';
}

std::string TestText(const Condition& condition) {
  std::string literals;
  const auto add = [&](const std::string& text) {
    literals += (literals.empty() ? "" : ", ") + text;
  };
  for (const Number& number : condition.numbers) add(number.text);
  for (const std::string& text : condition.texts) add(Quoted(text));
  const bool list = condition.op == Operator::kIn || condition.op == Operator::kNotIn;
  return fmt::format("{} {}", kOperatorNames[static_cast<size_t>(condition.op)],
                     list ? '(' + literals + ')' : literals);
}

std::string Text(const Condition& condition, const std::vector<std::string>& keys) {
  const auto key = [&] {
    const std::string& name = keys[condition.key];
    return IsBareKey(name) ? name : Quoted(name);
  };
  if (condition.type == Type::kHas) return fmt::format("has({})", key());
  if (condition.type == Type::kValues) return fmt::format("{} {}", key(), TestText(condition));
  if (condition.type == Type::kFeatureBucket) {
    return fmt::format("bucket({}, {}) {}", key(), condition.buckets, TestText(condition));
  }
  if (condition.type == Type::kPositionBucket) {
    return fmt::format("bucket({}) {}", condition.buckets, TestText(condition));
  }
  std::string text;
  for (const Condition& operand : condition.operands) {
    if (condition.type == Type::kNot) {
      text = "not ";
    } else if (!text.empty()) {
      text += condition.type == Type::kOr ? " or " : " and ";
    }
    text += operand.type < condition.type ? '(' + Text(operand, keys) + ')' : Text(operand, keys);
  }
  return text;
}

}  // namespace

std::string CanonicalText(const Expression& expression) {
  return Text(expression.root, expression.keys);
}

}  // namespace exampled::filter
