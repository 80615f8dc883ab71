#include "base/protobuf.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/stubs/common.h>
#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <absl/log/globals.h>
#else
#include <google/protobuf/stubs/logging.h>
#endif

#include "base/wire_format.h"

namespace exampled {
namespace {

using google::protobuf::FieldDescriptor;

constexpr uint64_t kFieldCost = 64;
constexpr uint64_t kMessageCost = 256;
// One byte of a packed varint can become an 8-byte element in a list that doubles as it grows.
constexpr uint64_t kPackedVarintByteCost = 16;

uint64_t ParsedSizeAt(int depth, std::string_view message,
                      const google::protobuf::Descriptor& type) {
  uint64_t total = 0;
  for (FieldReader field(message, depth); depth <= FieldReader::kMaxDepth && field.Next();) {
    const uint64_t bytes = field.bytes().size();
    const int number = static_cast<int>(field.tag() >> 3);
    const FieldDescriptor* const known =
        field.tag() == Tag(number) ? type.FindFieldByNumber(number) : nullptr;
    if (field.tag() == Tag(number, WireType::kStartGroup)) {
      total += kFieldCost * (1 + bytes / 2);
    } else if (known != nullptr && known->message_type() != nullptr) {
      total += kMessageCost + ParsedSizeAt(depth + 1, field.bytes(), *known->message_type());
    } else if (known != nullptr && known->is_packable()) {
      const bool fixed = known->type() == FieldDescriptor::TYPE_FLOAT ||
                         known->type() == FieldDescriptor::TYPE_DOUBLE;
      total += kFieldCost + bytes * (fixed ? 2 : kPackedVarintByteCost);
    } else {
      total += kFieldCost + bytes;
    }
  }
  return total;
}

}  // namespace

void SilenceProtobufLog() {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#else
  google::protobuf::SetLogHandler(nullptr);
#endif
}

uint64_t ParsedSize(std::string_view message, const google::protobuf::Descriptor& type) {
  return ParsedSizeAt(0, message, type);
}

}  // namespace exampled
