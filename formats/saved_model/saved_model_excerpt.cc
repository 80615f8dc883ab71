#include "formats/saved_model/saved_model_excerpt.h"

#include "base/text.h"
#include "base/wire_format.h"
#include "exampled/proto/saved_model.pb.h"
#include "formats/saved_model/saved_model.h"

namespace exampled {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// An estimate of the memory that a field takes once it is parsed, in bytes.
struct MemoryCost {
  size_t part;  // The fixed cost of each message or string.
  size_t byte;
};
// Graphs and objects are only parsed and indexed. The rest is also copied, escaped and printed.
constexpr MemoryCost kIndexed = {96, 3};
constexpr MemoryCost kPrinted = {384, 32};
// One byte of a varint can become an 8-byte element in a list that doubles as it grows.
constexpr size_t kVarintByteCost = 24;

// A message's length is filled in last, as a varint padded to this size.
constexpr size_t kLengthBytes = 4;
static_assert(kMaxModelMemory / kIndexed.byte < 1 << 7 * kLengthBytes);

// Returns whether an attribute is internal to TensorFlow, like _output_shapes, or has a type that
// graph.proto leaves out. Such attributes make up most of a real graph.
bool IsUnusedAttribute(std::string_view attribute) {
  using Attribute = tf::NodeDef::Attribute;
  bool internal = false;
  bool known = false;
  FieldReader part(attribute);
  while (part.Next()) {
    if (part.tag() == Tag(Attribute::kKeyFieldNumber)) internal = part.bytes().starts_with('_');
    if (part.tag() != Tag(Attribute::kValueFieldNumber)) continue;
    for (FieldReader value(part.bytes()); !known && value.Next();) {
      known = tf::AttrValue::descriptor()->FindFieldByNumber(value.tag() >> 3) != nullptr;
    }
  }
  return part.ok() && (internal || !known);
}

// Returns whether a field belongs in the excerpt. A constant matters only as a parse node's keys or
// default, so one that is too large for a schema is dropped. Printed tensors lose their values.
bool IsWanted(const FieldDescriptor& field, std::string_view bytes, bool printed) {
  if (field.containing_type() == tf::TensorProto::descriptor()) {
    return !printed || field.number() <= tf::TensorProto::kTensorShapeFieldNumber;
  }
  if (field.message_type() == tf::NodeDef::Attribute::descriptor())
    return !IsUnusedAttribute(bytes);
  return field.message_type() != tf::TensorProto::descriptor() || printed ||
         bytes.size() <= kMaxSchemaBytes;
}

bool HoldsVarints(const FieldDescriptor& field) {
  return field.is_packable() && field.type() != FieldDescriptor::TYPE_FLOAT &&
         field.type() != FieldDescriptor::TYPE_DOUBLE;
}

// Copies the wanted fields of a model's file, while it counts them against the limits.
class ExcerptBuilder {
 public:
  explicit ExcerptBuilder(std::string_view file) : file_(file) {}

  StatusOr<std::string> Make() {
    RETURN_IF_ERROR(Walk(file_, *tf::SavedModel::descriptor(), 0, true));
    if (!full()) return std::move(excerpt_);
    return ResourceExhausted("is too intricate: reading it would take over {} of memory",
                             ByteSize(kMaxModelMemory));
  }

 private:
  // Over the limit, the walk goes on without copying, so that damage is still found and reported.
  bool full() const { return memory_ > kMaxModelMemory; }

  Status Walk(std::string_view message, const Descriptor& type, int depth, bool printed) {
    if (depth > kMaxModelDepth) {
      return InvalidArgument("is nested too deeply; the limit is {} levels", kMaxModelDepth);
    }
    printed =
        printed && &type != tf::GraphDef::descriptor() && &type != tf::SavedObject::descriptor();
    const MemoryCost cost = printed ? kPrinted : kIndexed;
    for (FieldReader field(message, depth); field.Next(); message = field.rest()) {
      if (++fields_ > kMaxModelFields) {
        return ResourceExhausted("has too many fields; the limit is {}", Commas(kMaxModelFields));
      }
      const FieldDescriptor* const known = type.FindFieldByNumber(field.tag() >> 3);
      if (known == nullptr || !IsWanted(*known, field.bytes(), printed)) continue;
      const uint32_t number = known->number();
      const bool delimited = field.tag() == Tag(number);
      if (field.tag() == Tag(number, WireType::kStartGroup)) continue;
      if (delimited) memory_ += cost.part;
      if (delimited && known->message_type() != nullptr) {
        const size_t start = Begin(number);
        RETURN_IF_ERROR(Walk(field.bytes(), *known->message_type(), depth + 1, printed));
        End(start);
        continue;
      }
      // Protobuf keeps even a number of the wrong type, as an unknown field.
      const std::string_view whole = message.substr(0, message.size() - field.rest().size());
      memory_ += whole.size() * cost.byte;
      if (!delimited) memory_ += kVarintByteCost;
      if (delimited && HoldsVarints(*known)) memory_ += whole.size() * kVarintByteCost;
      if (!full()) excerpt_ += whole;
    }
    return message.empty() ? OkStatus() : Malformed(message, depth);
  }

  size_t Begin(uint32_t field) {
    if (full()) return 0;
    AppendVarint(Tag(field), excerpt_);
    return excerpt_.append(kLengthBytes, '\x80').size();
  }

  void End(size_t start) {
    if (full()) return;
    size_t length = excerpt_.size() - start;
    for (size_t i = kLengthBytes; i > 0; --i, length >>= 7) {
      excerpt_[start - i] = static_cast<char>((length & 0x7f) | (i > 1 ? 0x80 : 0));
    }
  }

  Status Malformed(std::string_view rest, int depth) const {
    if (depth == 0 && rest[0] == Tag(tf::SavedModel::kMetaGraphsFieldNumber)) {
      return DataLoss("is cut short: it ends within its graph, after {}; copy it again",
                      Plural(file_.size(), "byte"));
    }
    return DataLoss("is damaged at byte {}, or is not a SavedModel",
                    Commas(rest.data() - file_.data()));
  }

  std::string_view file_;
  std::string excerpt_;
  size_t fields_ = 0;
  size_t memory_ = 0;
};

}  // namespace

StatusOr<std::string> ModelExcerpt(std::string_view file) { return ExcerptBuilder(file).Make(); }

}  // namespace exampled
