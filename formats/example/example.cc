#include "formats/example/example.h"

#include <bit>

#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/text.h"

namespace exampled {
namespace {

constexpr uint64_t kHighBits = 0x8080808080808080;
constexpr size_t kLongestVarint = 10;

bool IsAscii(std::string_view text) {
  const char* const data = text.data();
  const size_t size = text.size();
  uint64_t bits = 0;
  if (size >= 8) {
    for (size_t at = 0; at + 8 < size; at += 8) bits |= Load<uint64_t>(data + at);
    bits |= Load<uint64_t>(data + size - 8);
  } else if (size >= 4) {
    bits = Load<uint32_t>(data) | Load<uint32_t>(data + size - 4);
  } else if (size > 0) {
    bits = static_cast<uint8_t>(data[0] | data[size / 2] | data[size - 1]);
  }
  return (bits & kHighBits) == 0;
}

// Returns whether ten bytes in a row have their high bit set. `run` must have at least eight bytes.
bool HasOverlongVarint(std::string_view run) {
  size_t open = 0;  // The bytes so far of a varint that has not ended.
  const auto overlong = [&open](uint64_t word) {
    const uint64_t ends = ~word & kHighBits;
    const size_t first = open + std::countr_zero(ends) / 8;
    open = ends == 0 ? first : std::countl_zero(ends) / 8;
    return first >= kLongestVarint;
  };
  for (; run.size() > 8; run.remove_prefix(8)) {
    if (overlong(Load<uint64_t>(run.data()))) return true;
  }
  return overlong(Load<uint64_t>(run.data() + run.size() - 8) >> (64 - 8 * run.size()));
}

bool IsWholeVarints(std::string_view run) {
  if (run.empty()) return true;
  return static_cast<int8_t>(run.back()) >= 0 &&
         (run.size() <= kLongestVarint || !HasOverlongVarint(run));
}

// Checks an example's encoding, with one method for each message of example.proto. A method that
// finds an error records it and returns false.
class Validator {
 public:
  bool Example(std::string_view example, bool with_feature_lists) {
    return Fields(example, 0, [&](uint32_t tag, std::string_view map) {
      if (tag == Tag(1)) return Features(map);
      return tag != Tag(2) || !with_feature_lists || FeatureLists(map);
    });
  }

  Status Error(std::string_view type, std::string_view example) const {
    return InvalidArgument("is not a valid {}: {}, at its byte {}", type, cause_,
                           Commas(place_ - example.data()));
  }

 private:
  template <typename Check>
  bool Fields(std::string_view message, int depth, Check&& check) {
    FieldReader field(message, depth);
    while (field.Next()) {
      if (!check(field.tag(), field.bytes())) return false;
    }
    return field.ok() || FailAtMalformedField(message, depth);
  }

  bool Features(std::string_view map) {
    return Fields(map, 1, [&](uint32_t tag, std::string_view entry) {
      if (tag != Tag(1)) return true;
      if (ShortEntry usual; usual.Parse(entry)) [[likely]] {
        return Key(usual.key) && List(usual.kind, usual.list, 4);
      }
      return Entry(entry, [&](std::string_view value) { return Feature(value, 3); });
    });
  }

  bool FeatureLists(std::string_view map) {
    return Fields(map, 1, [&](uint32_t tag, std::string_view entry) {
      return tag != Tag(1) ||
             Entry(entry, [&](std::string_view value) { return FeatureList(value); });
    });
  }

  template <typename Check>
  bool Entry(std::string_view entry, Check&& check_value) {
    return Fields(entry, 2, [&](uint32_t tag, std::string_view bytes) {
      return tag == Tag(1) ? Key(bytes) : tag != Tag(2) || check_value(bytes);
    });
  }

  bool Key(std::string_view key) {
    return IsAscii(key) || IsUtf8(key) || Fail("a key is not UTF-8", key);
  }

  bool FeatureList(std::string_view list) {
    return Fields(list, 3, [&](uint32_t tag, std::string_view feature) {
      return tag != Tag(1) || Feature(feature, 4);
    });
  }

  bool Feature(std::string_view feature, int depth) {
    return Fields(feature, depth, [&](uint32_t tag, std::string_view list) {
      if (tag != Tag(1) && tag != Tag(2) && tag != Tag(3)) return true;
      return List(static_cast<FeatureKind>(tag >> 3), list, depth + 1);
    });
  }

  bool List(FeatureKind kind, std::string_view list, int depth) {
    return Fields(list, depth, [&](uint32_t tag, std::string_view run) {
      return tag != Tag(1) || Run(kind, run);
    });
  }

  bool Run(FeatureKind kind, std::string_view run) {
    if (kind == FeatureKind::kFloat) {
      return run.size() % sizeof(float) == 0 || Fail("a float list ends within a value", run);
    }
    return kind == FeatureKind::kBytes || IsWholeVarints(run) ||
           Fail("an int64 list has a cut or overlong value", run);
  }

  [[gnu::cold]] bool Fail(const char* cause, std::string_view place) {
    cause_ = cause;
    place_ = place.data();
    return false;
  }

  // Walks the message again to find the error, so that valid examples need not track an offset.
  [[gnu::cold, gnu::noinline]] bool FailAtMalformedField(std::string_view message, int depth) {
    for (FieldReader field(message, depth); field.Next();) message = field.rest();
    const auto first = static_cast<uint8_t>(message[0]);
    const auto type = static_cast<WireType>(first & 7);
    if (first < 8 || type == WireType::kEndGroup || type > WireType::kFixed32) {
      return Fail("no protobuf field starts this way", message);
    }
    return Fail(type == WireType::kStartGroup ? "a group is malformed or nested too deeply"
                                              : "a field is cut short or overlong",
                message);
  }

  const char* cause_ = nullptr;
  const char* place_ = nullptr;
};

}  // namespace

Status CheckExampleSize(size_t size) {
  if (size <= kMaxExampleBytes) return OkStatus();
  return InvalidArgument("is {} bytes; the limit is {}", Commas(size), Commas(kMaxExampleBytes));
}

// Inlining all the nested walks into one function lets their readers stay in registers.
[[gnu::flatten]] Status ValidateExample(std::string_view example) {
  if (example.size() > kMaxExampleBytes) return CheckExampleSize(example.size());
  Validator validator;
  return validator.Example(example, false) ? OkStatus() : validator.Error("tf.Example", example);
}

Status ValidateSequenceExample(std::string_view example) {
  RETURN_IF_ERROR(CheckExampleSize(example.size()));
  Validator validator;
  if (validator.Example(example, true)) return OkStatus();
  return validator.Error("tf.SequenceExample", example);
}

std::optional<FeatureView> FindFeature(std::string_view example, std::string_view key) {
  std::optional<FeatureView> found;
  ForEachFeature(example, [&](std::string_view other, const FeatureView& feature) {
    if (other == key) found = feature;
  });
  return found;
}

std::string_view FeatureListView::key() const {
  std::string_view key;
  for (FieldReader field(entry_); field.Next();) {
    if (field.tag() == Tag(1)) key = field.bytes();
  }
  return key;
}

}  // namespace exampled
