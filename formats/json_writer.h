// Writing compact JSON that keeps every bit of a value and is safe to show in a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace exampled {

// Appends one value to a string, and puts in the commas. The caller balances Begin and End, and
// gives each member of an object a Key:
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

  // The shortest text that reads back as the same value, always with a point or an exponent.
  // What JSON has no number for is the string "NaN", "Infinity" or "-Infinity".
  JsonWriter& Float(float value);
  JsonWriter& Double(double value);

  // Always a string. If `text` is not UTF-8, its stray bytes show as \xNN.
  JsonWriter& String(std::string_view text);
  // A string if the bytes are UTF-8, and otherwise as Base64 writes them.
  JsonWriter& Bytes(std::string_view bytes);
  // {"b64":"/wA="}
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
