// The lexer, which splits a filter into words, quoted text and symbols.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace exampled::filter {

// One word, quoted text or symbol. ("Token" means something else in this project.)
struct Lexeme {
  // A word may be a key, a keyword or a number. The parser decides which.
  enum class Type : uint8_t { kWord, kQuoted, kSymbol, kEnd };

  // Returns whether this is the given symbol or word. The case of letters is ignored.
  bool Is(std::string_view spelling) const;

  Type type = Type::kEnd;
  std::string text;  // Quotes are removed, and escapes are decoded.
  size_t offset = 0;
};

// Splits a filter into lexemes, the last of which is kEnd.
StatusOr<std::vector<Lexeme>> Split(std::string_view filter);

// Returns whether a key may be written without quotes.
bool IsBareKey(std::string_view key);

// Makes an error that gives the column of byte `offset`, and shows the filter with a caret there.
Status SyntaxError(std::string_view filter, size_t offset, std::string_view cause);

}  // namespace exampled::filter
