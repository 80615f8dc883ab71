// The values of one feature, read in place from bytes that have been validated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "proto/bytes.h"
#include "proto/wire_format.h"

namespace exampled {

// The numbers are those of Feature's fields.
enum class FeatureKind : uint8_t { kNone = 0, kBytes = 1, kFloat = 2, kInt64 = 3 };

// "none", "bytes", "float" or "int64"
std::string_view KindName(FeatureKind kind);

// The usual entry of Features' map, which needs no walk: under 128 bytes, a key, then one list.
struct ShortEntry {
  // False if the entry has any other form. Safe on bytes that have not been validated.
  bool Parse(std::string_view entry) {
    if (entry.size() < 6 || entry.size() >= 0x80 || entry[0] != Tag(1)) return false;
    const size_t key_size = static_cast<uint8_t>(entry[1]);
    if (key_size + 6 > entry.size()) return false;
    const size_t list_size = entry.size() - key_size - 6;
    // The feature's tag and length, then the list's. Two bits of the list's tag are its kind.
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

// Sees what protobuf's parser would have built: lists of one kind join, and a list of another kind
// discards those before it. The functions for one kind visit nothing in a feature of another.
class FeatureView {
 public:
  // A feature with no kind.
  FeatureView() = default;
  // Views a serialized Feature.
  explicit FeatureView(std::string_view feature) { Merge(feature, {}); }

  // Views an entry of Features' map, and sets `key` to the entry's.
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
  // The number of values. It is counted on each call, without decoding them.
  size_t size() const;

  // Whether `test` holds for some value; it sees them in order, up to the first that passes.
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

  // Visits the values still encoded, for copying in bulk. A run is one bytes value, or any number
  // of whole little-endian floats or whole varints.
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

  // The first list that counts, and what follows it. Any list there is of the same kind.
  std::string_view list_;
  std::string_view rest_of_feature_;
  std::string_view rest_of_entry_;
  FeatureKind kind_ = FeatureKind::kNone;
};

}  // namespace exampled
