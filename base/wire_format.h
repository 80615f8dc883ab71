// Direct reading and writing of protobuf's wire format, for paths where a message object for each
// record would be too slow.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace exampled {

enum class WireType : uint8_t {
  kVarint = 0,
  kFixed64 = 1,
  kBytes = 2,
  kStartGroup = 3,
  kEndGroup = 4,
  kFixed32 = 5,
};

constexpr uint32_t Tag(uint32_t field, WireType type = WireType::kBytes) {
  return field << 3 | static_cast<uint32_t>(type);
}

constexpr size_t VarintSize(uint64_t value) { return (std::bit_width(value | 1) + 6) / 7; }

// Returns the encoded size of a length-delimited field whose number is below 16.
constexpr size_t FieldSize(size_t bytes) { return 1 + VarintSize(bytes) + bytes; }

// Writes at most ten bytes and returns their end.
inline char* PutVarint(uint64_t value, char* to) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

inline void AppendVarint(uint64_t value, std::string& to) {
  for (; value >= 0x80; value >>= 7) to.push_back(static_cast<char>(value | 0x80));
  to.push_back(static_cast<char>(value));
}

// Starts a length-delimited field; its `bytes` must follow.
inline void AppendFieldHeader(uint32_t field, size_t bytes, std::string& to) {
  AppendVarint(Tag(field), to);
  AppendVarint(bytes, to);
}

inline void AppendField(uint32_t field, std::string_view bytes, std::string& to) {
  AppendFieldHeader(field, bytes.size(), to);
  to.append(bytes);
}

// Takes a varint of at most `longest` bytes off the front of `from`.
inline bool TakeVarint(std::string_view& from, uint64_t& value, size_t longest = 10) {
  if (!from.empty() && static_cast<int8_t>(from[0]) >= 0) [[likely]] {
    value = static_cast<uint8_t>(from[0]);
    from.remove_prefix(1);
    return true;
  }
  value = 0;
  for (size_t i = 0; i < longest && i < from.size(); ++i) {
    value |= static_cast<uint64_t>(from[i] & 0x7f) << (7 * i);
    if (static_cast<int8_t>(from[i]) >= 0) {
      from.remove_prefix(i + 1);
      return true;
    }
  }
  return false;
}

// Takes `size` bytes off the front of `from`.
inline bool TakeBytes(std::string_view& from, uint64_t size, std::string_view& bytes) {
  if (size > from.size()) return false;
  bytes = from.substr(0, size);
  from.remove_prefix(size);
  return true;
}

// An iterator over a serialized message's fields. It accepts exactly what protobuf's parser does:
//
//   FieldReader field(message);
//   while (field.Next()) if (field.tag() == Tag(1)) Use(field.bytes());
//   if (!field.ok()) ...
class FieldReader {
 public:
  // Protobuf's limit on nested messages and groups.
  static constexpr int kMaxDepth = 100;

  // `depth` is the number of messages that enclose this one.
  explicit FieldReader(std::string_view message, int depth = 0) : rest_(message), depth_(depth) {}

  // Moves to the next field. Returns false at the end, or if the message is malformed.
  bool Next() {
    if (rest_.empty()) return false;
    // Nearly every field is length-delimited, with a tag of one byte and a length of one or two.
    const auto* const at = reinterpret_cast<const uint8_t*>(rest_.data());
    if (rest_.size() >= 2 && (at[0] & 0x87) == 2 && at[0] > 7) [[likely]] {
      if (at[1] < 0x80) [[likely]] {
        if (TakeDelimited(2, at[1])) [[likely]]
          return true;
      } else if (rest_.size() >= 3 && at[2] < 0x80) {
        if (TakeDelimited(3, (at[1] & 0x7f) | at[2] << 7)) return true;
      }
    }
    const Field field = Decode(rest_, depth_);
    ok_ = field.size != 0;
    tag_ = field.tag;
    bytes_ = field.bytes;
    rest_.remove_prefix(ok_ ? field.size : rest_.size());
    return ok_;
  }

  bool ok() const { return ok_; }
  uint32_t tag() const { return tag_; }
  // Returns the value's bytes, without any length prefix. A varint is still encoded.
  std::string_view bytes() const { return bytes_; }
  // Returns the bytes after the current field.
  std::string_view rest() const { return rest_; }

 private:
  struct Field {
    size_t size = 0;  // The size includes the tag. It is 0 if the field is malformed.
    uint32_t tag = 0;
    std::string_view bytes;
  };

  bool TakeDelimited(size_t header, size_t size) {
    if (header + size > rest_.size()) return false;
    tag_ = static_cast<uint8_t>(rest_[0]);
    bytes_ = {rest_.data() + header, size};
    rest_.remove_prefix(header + size);
    return true;
  }

  static Field Decode(std::string_view from, int depth);
  static bool TakeValue(std::string_view& from, uint32_t tag, int depth, std::string_view& value);

  std::string_view rest_;
  std::string_view bytes_;
  uint32_t tag_ = 0;
  int depth_;
  bool ok_ = true;
};

}  // namespace exampled
