// Access to the values of one feature, in place in a serialized example that has been validated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/wire_format.h"

namespace exampled {

// The type of a feature's values. The numbers are the field numbers in the Feature message.
enum class FeatureKind : uint8_t { kNone = 0, kBytes = 1, kFloat = 2, kInt64 = 3 };

// Returns "none", "bytes", "float" or "int64".
std::string_view KindName(FeatureKind kind);

// Returns whether a number is beyond float32's range, or so large that float32 changes its whole
// part. That happens from 2^24 on, as it does to identifiers, dates and timestamps. Past int64's
// range, a number is taken for a measurement, which may be rounded like any other.
bool IsSpoiledByFloat32(double value);

// A fast parser for the usual entry of the Features map: one that is under 128 bytes and holds a
// key followed by one list.
struct ShortEntry {
  // Returns false if the entry has any other form. It is safe on bytes that were not validated.
  bool Parse(std::string_view entry) {
    if (entry.size() < 6 || entry.size() >= 0x80 || entry[0] != Tag(1)) return false;
    const size_t key_size = static_cast<uint8_t>(entry[1]);
    if (key_size + 6 > entry.size()) return false;
    const size_t list_size = entry.size() - key_size - 6;
    // These bytes are the feature's tag and length, then the list's. The list's tag gives the kind.
    const auto headers = Load<uint32_t>(entry.data() + 2 + key_size);
    key = {entry.data() + 2, key_size};
    list = {entry.data() + 6 + key_size, list_size};
    kind = static_cast<FeatureKind>(headers >> 19 & 3);
    return (headers & ~(3u << 19)) ==
               (Tag(2) | (list_size + 2) << 8 | Tag(0) << 16 | list_size << 24) &&
           kind != FeatureKind::kNone;
  }

  std::string_view key;
  std::string_view list;
  FeatureKind kind = FeatureKind::kNone;
};

// A read-only view of one serialized Feature.
//
// It gives the values that protobuf's parser would: repeated lists of one kind are joined, and a
// list of another kind discards those before it. A method for one kind visits nothing in a feature
// of another kind.
class FeatureView {
 public:
  // Makes a feature with no kind.
  FeatureView() = default;
  // Views a serialized Feature.
  explicit FeatureView(std::string_view feature) { Merge(feature, {}); }

  // Views a serialized entry of the Features map, and sets `key` to its key.
  static FeatureView OfEntry(std::string_view entry, std::string_view& key) {
    FeatureView view;
    if (ShortEntry usual; usual.Parse(entry)) [[likely]] {
      key = usual.key;
      view.kind_ = usual.kind;
      view.list_ = usual.list;
      return view;
    }
    key = {};
    for (FieldReader field(entry); field.Next();) {
      if (field.tag() == Tag(1)) key = field.bytes();
      if (field.tag() == Tag(2)) view.Merge(field.bytes(), field.rest());
    }
    return view;
  }

  FeatureKind kind() const { return kind_; }
  // Returns the number of values. Each call counts them again, without decoding them.
  size_t size() const;

  // These return whether `test` holds for any value. They try the values in order until one passes.
  template <typename Test>
  bool AnyBytes(Test&& test) const {
    return kind_ == FeatureKind::kBytes && AnyRun(test);
  }
  template <typename Test>
  bool AnyFloat(Test&& test) const {
    return kind_ == FeatureKind::kFloat && AnyRun([&](std::string_view run) {
             for (size_t at = 0; at < run.size(); at += sizeof(float)) {
               if (test(Load<float>(run.data() + at))) return true;
             }
             return false;
           });
  }
  template <typename Test>
  bool AnyInt64(Test&& test) const {
    return kind_ == FeatureKind::kInt64 && AnyRun([&](std::string_view run) {
             for (uint64_t value = 0; TakeVarint(run, value);) {
               if (test(static_cast<int64_t>(value))) return true;
             }
             return false;
           });
  }

  template <typename Visit>
  void ForEachBytes(Visit&& visit) const {
    AnyBytes(NeverStop(visit));
  }
  template <typename Visit>
  void ForEachFloat(Visit&& visit) const {
    AnyFloat(NeverStop(visit));
  }
  template <typename Visit>
  void ForEachInt64(Visit&& visit) const {
    AnyInt64(NeverStop(visit));
  }

  // Visits the values without decoding them, for copying in bulk. A "run" is the content of one
  // protobuf field: one bytes value, or any number of little-endian floats or of varints.
  template <typename Visit>
  void ForEachRun(Visit&& visit) const {
    AnyRun(NeverStop(visit));
  }

 private:
  template <typename Visit>
  static auto NeverStop(Visit& visit) {
    return [&visit](auto value) {
      visit(value);
      return false;
    };
  }

  void Merge(std::string_view feature, std::string_view rest_of_entry) {
    for (FieldReader field(feature); field.Next();) {
      if (field.tag() != Tag(1) && field.tag() != Tag(2) && field.tag() != Tag(3)) continue;
      const auto kind = static_cast<FeatureKind>(field.tag() >> 3);
      if (kind == kind_) continue;
      kind_ = kind;
      list_ = field.bytes();
      rest_of_feature_ = field.rest();
      rest_of_entry_ = rest_of_entry;
    }
  }

  template <typename Test>
  bool AnyRun(Test&& test) const {
    const uint32_t unpacked = Tag(1, kind_ == FeatureKind::kFloat   ? WireType::kFixed32
                                     : kind_ == FeatureKind::kInt64 ? WireType::kVarint
                                                                    : WireType::kBytes);
    FeatureView rest = *this;
    while (true) {
      for (FieldReader field(rest.list_); field.Next();) {
        if ((field.tag() == Tag(1) || field.tag() == unpacked) && test(field.bytes())) return true;
      }
      if (rest.rest_of_feature_.empty() && rest.rest_of_entry_.empty()) return false;
      rest = rest.WithoutFirstList();
    }
  }

  FeatureView WithoutFirstList() const;

  // The first list that is not discarded, and the bytes after it. Later lists have the same kind.
  std::string_view list_;
  std::string_view rest_of_feature_;
  std::string_view rest_of_entry_;
  FeatureKind kind_ = FeatureKind::kNone;
};

}  // namespace exampled
