#include "formats/json/json.h"

#include <charconv>

#include <absl/strings/charconv.h>

// RapidJSON 1.1 adds an offset to a null pointer before it first allocates its stack.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#include <rapidjson/internal/stack.h>
#pragma clang attribute pop
#endif
#include <rapidjson/reader.h>

#include "base/text.h"
#include "formats/json/json_stream.h"

namespace exampled {

// A RapidJSON handler that builds a JsonValue. Its depth limit also bounds the parser's recursion.
class JsonTreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonTreeBuilder> {
 public:
  using Kind = JsonValue::Kind;
  using Size = rapidjson::SizeType;

  bool Null() { return Add(Kind::kNull); }
  bool Bool(bool value) { return Add(Kind::kBool, value ? "true" : "false"); }
  bool RawNumber(const char* text, Size size, bool) {
    // RapidJSON 1.1 wrongly accepts a prefix of NaN followed by Inf, as in NaInf.
    const std::string_view number(text, size);
    if (number.find('N') != std::string_view::npos && !number.ends_with("NaN")) return false;
    return Add(Kind::kNumber, number);
  }
  bool String(const char* text, Size size, bool) {
    return CheckText({text, size}) && Add(Kind::kString, {text, size});
  }
  bool Key(const char* text, Size size, bool) {
    key_.assign(text, size);
    return CheckText(key_);
  }
  bool StartObject() { return Enter(Kind::kObject); }
  bool StartArray() { return Enter(Kind::kArray); }
  bool EndObject(Size) { return Leave(); }
  bool EndArray(Size) { return Leave(); }

  JsonValue& root() { return root_; }
  // Returns why this handler stopped the parser, or "" if it did not.
  const std::string& refusal() const { return refusal_; }

 private:
  bool Refuse(std::string why) {
    refusal_ = std::move(why);
    return false;
  }

  // Text is checked after escapes are decoded, which also catches an unpaired surrogate.
  bool CheckText(std::string_view text) {
    return IsUtf8(text) ||
           Refuse(
               R"(this text is not UTF-8; save the file as UTF-8, or give bytes as {"b64":...})");
  }

  bool Add(Kind kind, std::string_view text = {}) {
    if (++values_ > kMaxJsonValues) {
      return Refuse(fmt::format("there are more than {} values", Commas(kMaxJsonValues)));
    }
    JsonValue& value = open_.empty() ? root_ : open_.back()->items_.emplace_back();
    value.kind_ = kind;
    if (!text.empty()) value.text_ = text;
    if (!key_.empty()) value.key_.swap(key_);
    return true;
  }

  bool Enter(Kind kind) {
    if (open_.size() == kMaxJsonDepth) {
      return Refuse(fmt::format("lists and objects are nested more than {} deep", kMaxJsonDepth));
    }
    if (!Add(kind)) return false;
    open_.push_back(open_.empty() ? &root_ : &open_.back()->items_.back());
    return true;
  }

  bool Leave() {
    open_.pop_back();
    return true;
  }

  JsonValue root_;
  // The containers that are still open. Only the innermost grows, so these pointers stay valid.
  std::vector<JsonValue*> open_;
  std::string key_;
  std::string refusal_;
  size_t values_ = 0;
};

namespace {

constexpr unsigned kJsonFlags =
    rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;

const JsonValue& NullJsonValue() {
  static const JsonValue null;
  return null;
}

template <typename T>
std::optional<T> ParseFloating(const std::string& text) {
  T value = 0;
  const auto [end, error] = absl::from_chars(text.data(), text.data() + text.size(), value);
  // Unlike std::from_chars, Abseil's distinguishes underflow, which we take as zero, from overflow.
  const bool too_large = error == std::errc::result_out_of_range && (value > 1 || value < -1);
  if (too_large || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Describes a syntax error for the user. `rest` is the text from where the parser stopped.
std::string_view DescribeSyntaxError(rapidjson::ParseErrorCode code, std::string_view rest) {
  if (code == rapidjson::kParseErrorDocumentEmpty && rest.empty()) return "there is no JSON value";
  if (rest.empty()) return "the JSON is cut short";
  if (rest.starts_with('\'') || rest.starts_with("\u201c")) {
    return "JSON needs straight double quotes around text and names";
  }
  if (rest.starts_with("True") || rest.starts_with("False")) {
    return "JSON spells true and false in lower case";
  }
  if (rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#')) {
    return "JSON has no comments";
  }
  if (rest.starts_with("```")) return "this is a Markdown code fence; remove it";
  switch (code) {
    case rapidjson::kParseErrorNone:
    case rapidjson::kParseErrorDocumentRootNotSingular:
      return "there is more after the end of the JSON value";
    case rapidjson::kParseErrorObjectMissName:
      return rest[0] == '}' ? "JSON allows no comma before }" : "expected a name in double quotes";
    case rapidjson::kParseErrorObjectMissColon:
      return "expected a colon after the name";
    case rapidjson::kParseErrorObjectMissCommaOrCurlyBracket:
      return "expected a comma or }";
    case rapidjson::kParseErrorArrayMissCommaOrSquareBracket:
      return "expected a comma or ]";
    case rapidjson::kParseErrorStringUnicodeEscapeInvalidHex:
    case rapidjson::kParseErrorStringUnicodeSurrogateInvalid:
      return "this \\u escape is not a whole character";
    case rapidjson::kParseErrorStringEscapeInvalid:
    case rapidjson::kParseErrorStringMissQuotationMark:
      return rest[0] == '\\'
                 ? "unknown escape; a backslash is written \\\\"
                 : "a tab, line break or other control character in text needs an escape";
    case rapidjson::kParseErrorNumberTooBig:
      return "this number is too large";
    case rapidjson::kParseErrorNumberMissFraction:
    case rapidjson::kParseErrorNumberMissExponent:
      return "expected a digit";
    default:
      return rest[0] == ']' ? "JSON allows no comma before ]" : "expected a JSON value";
  }
}

}  // namespace

bool JsonValue::is_whole() const {
  if (!is_number()) return false;
  for (const char c : text_) {
    if (c != '-' && (c < '0' || c > '9')) return false;
  }
  return true;
}

std::optional<bool> JsonValue::AsBool() const {
  return kind_ == Kind::kBool ? std::optional(text_ == "true") : std::nullopt;
}

std::optional<int64_t> JsonValue::AsInt() const {
  int64_t value = 0;
  const char* const last = text_.data() + text_.size();
  const auto [end, error] = std::from_chars(text_.data(), last, value);
  return is_number() && error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

std::optional<float> JsonValue::AsFloat() const {
  return is_number() ? ParseFloating<float>(text_) : std::nullopt;
}

std::optional<double> JsonValue::AsDouble() const {
  return is_number() ? ParseFloating<double>(text_) : std::nullopt;
}

const JsonValue* JsonValue::Find(std::string_view key) const {
  if (!is_object()) return nullptr;
  for (const JsonValue& member : items_) {
    if (member.key_ == key) return &member;
  }
  return nullptr;
}

const JsonValue& JsonValue::operator[](std::string_view key) const {
  const JsonValue* member = Find(key);
  return member != nullptr ? *member : NullJsonValue();
}

const JsonValue& JsonValue::operator[](size_t index) const {
  return index < items_.size() ? items_[index] : NullJsonValue();
}

StatusOr<JsonValue> ParseJson(std::string_view text, TextLocation start) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  JsonTreeBuilder builder;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kJsonFlags>(stream, builder);
  // The parser takes a zero byte for the end.
  const size_t stop = result.IsError() ? result.Offset() : stream.Tell();
  if (!result.IsError() && stop == text.size()) return std::move(builder.root());
  TextLocation place = start;
  for (const char byte : text.substr(0, stop)) place.Advance(byte);
  return InvalidArgument("line {}, column {}: {}", Commas(place.line), Commas(place.column),
                         builder.refusal().empty()
                             ? DescribeSyntaxError(result.Code(), text.substr(stop))
                             : builder.refusal());
}

std::optional<JsonValue> ParseNextJson(JsonStream& stream) {
  JsonTreeBuilder builder;
  rapidjson::Reader reader;
  reader.Parse<kJsonFlags | rapidjson::kParseStopWhenDoneFlag>(stream, builder);
  return reader.HasParseError() ? std::nullopt : std::optional(std::move(builder.root()));
}

}  // namespace exampled
