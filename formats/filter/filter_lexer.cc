#include "formats/filter/filter_lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "formats/filter/filter_number.h"

namespace exampled::filter {
namespace {

// How much of a long filter an error shows on each side of the mistake.
constexpr size_t kContextBytes = 60;

// Longer symbols come first, so that "<=" is not read as "<".
constexpr std::array<std::string_view, 9> kSymbols = {"==", "!=", "<=", ">=", "<",
                                                      ">",  "(",  ")",  ","};

bool IsSpace(char byte) { return absl::ascii_isspace(byte); }
bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

bool IsWordByte(char byte) {
  return absl::ascii_isalnum(byte) || (byte & 0x80) != 0 ||
         std::string_view("_/.:+-").find(byte) != std::string_view::npos;
}

size_t CountCharacters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), StartsCharacter);
}

std::string OnOneLine(std::string_view text) {
  std::string line(text);
  std::replace_if(line.begin(), line.end(), IsSpace, ' ');
  return Printable(line);
}

std::string_view AdviceOn(char stray) {
  if (stray == '=') return "write == to compare";
  if (stray == '&') return "write \"and\" to require both conditions";
  if (stray == '|') return "write \"or\" to accept either condition";
  if (stray == '!') return "write \"not\" to negate a condition";
  if (stray == '[') return "a list goes in round brackets, as in label in (1, 3)";
  return "this character can only stand between quotes";
}

// Appends the byte that the escape at the front of `from` stands for. Returns its length, or 0.
size_t Unescape(std::string_view from, std::string& to) {
  constexpr std::string_view kLetters = "\\\"'nrt";
  constexpr std::string_view kBytes = "\\\"'\n\r\t";
  if (from.size() >= 2 && kLetters.find(from[1]) != std::string_view::npos) {
    to += kBytes[kLetters.find(from[1])];
    return 2;
  }
  uint8_t byte = 0;
  if (from.size() < 4 || from[1] != 'x' ||
      std::from_chars(from.data() + 2, from.data() + 4, byte, 16).ptr != from.data() + 4) {
    return 0;
  }
  to += static_cast<char>(byte);
  return 4;
}

// ReadQuoted and Read take the lexeme that starts at `at`, and move `at` past it.
StatusOr<Lexeme> ReadQuoted(std::string_view filter, size_t& at) {
  Lexeme quoted{.type = Lexeme::Type::kQuoted, .offset = at++};
  while (at < filter.size() && filter[at] != filter[quoted.offset]) {
    if (filter[at] != '\\') {
      quoted.text += filter[at++];
    } else if (const size_t length = Unescape(filter.substr(at), quoted.text); length != 0) {
      at += length;
    } else {
      return SyntaxError(filter, at, R"(the escapes are \\, \", \', \n, \r, \t and \xNN)");
    }
  }
  if (at++ == filter.size())
    return SyntaxError(filter, quoted.offset, "this quote is never closed");
  return quoted;
}

StatusOr<Lexeme> Read(std::string_view filter, size_t& at) {
  const size_t start = at;
  if (filter[at] == '"' || filter[at] == '\'') return ReadQuoted(filter, at);
  while (at < filter.size() && IsWordByte(filter[at])) ++at;
  if (at > start) {
    return Lexeme{Lexeme::Type::kWord, std::string(filter.substr(start, at - start)), start};
  }
  for (const std::string_view symbol : kSymbols) {
    if (!filter.substr(at).starts_with(symbol)) continue;
    at += symbol.size();
    return Lexeme{Lexeme::Type::kSymbol, std::string(symbol), start};
  }
  return SyntaxError(filter, at, AdviceOn(filter[at]));
}

}  // namespace

bool Lexeme::Is(std::string_view spelling) const {
  return type != Type::kQuoted && absl::AsciiStrToLower(text) == spelling;
}

StatusOr<std::vector<Lexeme>> Split(std::string_view filter) {
  std::vector<Lexeme> lexemes;
  for (size_t at = 0; at < filter.size();) {
    if (IsSpace(filter[at])) {
      ++at;
      continue;
    }
    ASSIGN_OR_RETURN(lexemes.emplace_back(), Read(filter, at));
  }
  lexemes.push_back({.offset = filter.size()});
  return lexemes;
}

bool IsBareKey(std::string_view key) {
  const std::string lower = absl::AsciiStrToLower(std::string(key));
  return !key.empty() && std::all_of(key.begin(), key.end(), IsWordByte) && Printable(key) == key &&
         lower != "and" && lower != "or" && lower != "not" && lower != "in" && !Number::Parse(key);
}

Status SyntaxError(std::string_view filter, size_t offset, std::string_view cause) {
  size_t start = offset - std::min(offset, kContextBytes);
  while (start > 0 && start < offset && !StartsCharacter(filter[start])) ++start;
  size_t end = std::min(filter.size(), offset + kContextBytes);
  while (end > offset && end < filter.size() && !StartsCharacter(filter[end])) --end;
  const std::string before =
      (start > 0 ? "..." : "") + OnOneLine(filter.substr(start, offset - start));
  const std::string after =
      OnOneLine(filter.substr(offset, end - offset)) + (end < filter.size() ? "..." : "");
  return InvalidArgument("the filter has a mistake at column {}: {}\n  {}{}\n  {}^",
                         CountCharacters(filter.substr(0, offset)) + 1, cause, before, after,
                         std::string(CountCharacters(before), ' '));
}

}  // namespace exampled::filter
