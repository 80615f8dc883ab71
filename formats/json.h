// JSON text as a tree of values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/status.h"

namespace exampled {

// The size of one document in a file, as UTF-8. The largest example fits even with each value on
// its own indented line.
inline constexpr size_t kMaxJsonDocumentBytes = 4 << 20;

// Lists and objects inside one another: far more than any record needs.
inline constexpr size_t kMaxJsonDepth = 64;

// Values in one document, which bounds its tree to a few tens of MB. An example has room for no
// more than a fifth as many.
inline constexpr size_t kMaxJsonValues = 1 << 18;

// The names like "a/b" that one document's nested objects make. Nesting repeats an object's name in
// each of its members, so a short document could otherwise spell gigabytes of names.
inline constexpr size_t kMaxJsonNameBytes = 4 << 20;

// Looking up what is not there gives null, so lookups chain: `report["files"][0]["name"].text()`.
class JsonValue {
 public:
  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_number() const { return kind_ == Kind::kNumber; }
  bool is_string() const { return kind_ == Kind::kString; }
  bool is_array() const { return kind_ == Kind::kArray; }
  bool is_object() const { return kind_ == Kind::kObject; }
  // A number of any size that is written without a point or an exponent.
  bool is_whole() const;

  // A string's content, which is UTF-8, or a number or boolean as it was written.
  const std::string& text() const { return text_; }

  // Each is absent if the value is of another kind, or too large for the type.
  std::optional<bool> AsBool() const;
  std::optional<int64_t> AsInt() const;
  std::optional<float> AsFloat() const;
  std::optional<double> AsDouble() const;

  // An array's elements or an object's members, in order. A repeated key is there twice.
  const std::vector<JsonValue>& items() const { return items_; }
  size_t size() const { return items_.size(); }
  // This value's name in the object that holds it.
  const std::string& key() const { return key_; }

  // The first member of that name, or nullptr.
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

// A place in a file, for messages. Columns count characters.
struct TextPlace {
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

// Parses one value, taking Python's bare NaN and Infinity as numbers too. `start` is where the text
// lies in its file: errors begin like "line 3, column 17: ".
StatusOr<JsonValue> ParseJson(std::string_view text, TextPlace start = {});

class JsonStream;

// Parses one value from a stream, and stops right after it. Returns nothing if it is invalid.
std::optional<JsonValue> ParseNextJson(JsonStream& stream);

}  // namespace exampled
