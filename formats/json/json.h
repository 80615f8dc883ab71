// A parser from JSON text to a tree of values, with limits on its size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace exampled {

// The size of one document in a file, as UTF-8. The largest example fits even with each value on
// its own indented line.
inline constexpr size_t kMaxJsonDocumentBytes = 4 << 20;

// The limit on nested lists and objects. It is far more than any record needs.
inline constexpr size_t kMaxJsonDepth = 64;

// The limit on values in one document, which keeps its tree to a few tens of MB. The largest
// example holds about a fifth as many.
inline constexpr size_t kMaxJsonValues = 1 << 18;

// The limit on the total size of the names like "a/b" that a document's nested objects make. Each
// member repeats its object's name, so a short document could otherwise expand to gigabytes.
inline constexpr size_t kMaxJsonNameBytes = 4 << 20;

// A parsed JSON value. Looking up a missing member or element gives null, so lookups can be
// chained: `report["files"][0]["name"].text()`.
class JsonValue {
 public:
  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_number() const { return kind_ == Kind::kNumber; }
  bool is_string() const { return kind_ == Kind::kString; }
  bool is_array() const { return kind_ == Kind::kArray; }
  bool is_object() const { return kind_ == Kind::kObject; }
  // Returns whether this is a number, of any size, that is written without a point or an exponent.
  bool is_whole() const;

  // Returns a string's content, which is UTF-8, or a number or boolean as it was written.
  const std::string& text() const { return text_; }

  // Each returns nothing if the value is of another kind, or too large for the type.
  std::optional<bool> AsBool() const;
  std::optional<int64_t> AsInt() const;
  std::optional<float> AsFloat() const;
  std::optional<double> AsDouble() const;

  // Returns an array's elements or an object's members, in order. A repeated key appears twice.
  const std::vector<JsonValue>& items() const { return items_; }
  size_t size() const { return items_.size(); }
  // Returns this value's name in the object that holds it.
  const std::string& key() const { return key_; }

  // Returns the first member with this name, or nullptr.
  const JsonValue* Find(std::string_view key) const;
  const JsonValue& operator[](std::string_view key) const;
  const JsonValue& operator[](size_t index) const;

 private:
  friend class JsonTreeBuilder;

  Kind kind_ = Kind::kNull;
  std::string key_;
  std::string text_;
  std::vector<JsonValue> items_;
};

// A line and column in a text file, for error messages. Columns count characters, not bytes.
struct TextLocation {
  uint64_t line = 1;
  uint64_t column = 1;
  bool after_cr = false;

  // Moves past one byte of UTF-8. A line ends with LF, CRLF or CR.
  void Advance(char byte) {
    if (byte == '\r' || byte == '\n') {
      if (byte == '\r' || !after_cr) ++line;
      column = 1;
    } else if ((byte & 0xc0) != 0x80) {
      ++column;
    }
    after_cr = byte == '\r';
  }
};

// Parses text that holds one value. Bare NaN and Infinity, which Python writes, count as numbers.
// Errors begin like "line 3, column 17: ", counted from `start`, where the text begins in its file.
StatusOr<JsonValue> ParseJson(std::string_view text, TextLocation start = {});

class JsonStream;

// Parses one value from a stream, and stops right after it. Returns nothing if it is invalid.
std::optional<JsonValue> ParseNextJson(JsonStream& stream);

}  // namespace exampled
