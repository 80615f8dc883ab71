// The words, quoted text and symbols of a filter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "proto/status.h"

namespace exampled::filter {

struct Lexeme {
  // A word is a key, a keyword or a number: its place in the filter tells which.
  enum class Type : uint8_t { kWord, kQuoted, kSymbol, kEnd };

  // Whether it is this symbol, or this word in any case.
  bool Is(std::string_view spelling) const;

  Type type = Type::kEnd;
  std::string text;  // With quotes and escapes resolved.
  size_t offset = 0;
};

// The last lexeme is kEnd.
StatusOr<std::vector<Lexeme>> Split(std::string_view filter);

// Whether a key may be written without quotes.
bool IsBareKey(std::string_view key);

// Names the column of this byte offset, and shows the filter with a caret under it.
Status SyntaxError(std::string_view filter, size_t offset, std::string_view cause);

}  // namespace exampled::filter
