// A writer of compact JSON that loses no precision and is safe to show in a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace exampled {

// Writes one JSON value to the end of a string, and inserts the commas. The caller must balance
// Begin and End, and call Key before each member of an object:
//
//   JsonWriter(line).BeginObject().Key("stored").Uint(count).EndObject();
class JsonWriter {
 public:
  explicit JsonWriter(std::string& to) : to_(to) {}

  JsonWriter& BeginObject() { return Begin('{'); }
  JsonWriter& EndObject() { return End('}'); }
  JsonWriter& BeginArray() { return Begin('['); }
  JsonWriter& EndArray() { return End(']'); }
  JsonWriter& Key(std::string_view name);

  JsonWriter& Null() { return Literal("null"); }
  JsonWriter& Bool(bool value) { return Literal(value ? "true" : "false"); }
  JsonWriter& Int(int64_t value);
  JsonWriter& Uint(uint64_t value);

  // These write the shortest text that reads back as the same value, always with a point or an
  // exponent. Values that are not finite become the strings "NaN", "Infinity" and "-Infinity".
  JsonWriter& Float(float value);
  JsonWriter& Double(double value);

  // Writes a string. Any bytes that are not valid UTF-8 are shown as \xNN.
  JsonWriter& String(std::string_view text);
  // Writes a string if the bytes are UTF-8, and otherwise calls Base64.
  JsonWriter& Bytes(std::string_view bytes);
  // Writes an object like {"b64":"/wA="}.
  JsonWriter& Base64(std::string_view bytes);

 private:
  JsonWriter& Begin(char bracket);
  JsonWriter& End(char bracket);
  JsonWriter& Literal(std::string_view text);
  JsonWriter& Quoted(std::string_view utf8);
  template <typename T>
  JsonWriter& Number(T value);

  std::string& to_;
  bool after_value_ = false;
};

}  // namespace exampled
