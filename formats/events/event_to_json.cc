#include "base/text.h"
#include "formats/events/event_json.h"
#include "formats/events/event_tensor.h"
#include "formats/json/json_writer.h"
#include "formats/tensor/tensor_types.h"

namespace exampled {
namespace {

using Field = google::protobuf::FieldDescriptor;
using Proto = google::protobuf::Message;

void WriteSize(size_t bytes, JsonWriter& json) {
  json.BeginObject().Key("bytes").Uint(bytes).EndObject();
}

// A visitor that writes a TensorNumber as JSON.
struct NumberWriter {
  void operator()(float number) const { json.Float(number); }
  void operator()(double number) const { json.Double(number); }
  void operator()(int64_t number) const { json.Int(number); }
  void operator()(uint64_t number) const { json.Uint(number); }
  void operator()(bool truth) const { json.Bool(truth); }

  JsonWriter& json;
};

void WriteTensor(const tf::Summary::Tensor& tensor, JsonWriter& json) {
  json.Key("dtype").String(DTypeName(tensor.dtype())).Key("shape").BeginArray();
  for (const auto& dimension : tensor.tensor_shape().dim()) json.Int(dimension.size());
  json.EndArray().Key("values");
  const auto numbers = NumbersOf(tensor);
  if (!numbers && tensor.string_val().empty()) return WriteSize(tensor.ByteSizeLong(), json);
  json.BeginArray();
  if (numbers) {
    for (const TensorNumber& number : *numbers) std::visit(NumberWriter{json}, number);
  }
  for (const std::string& text : tensor.string_val()) {
    if (IsUtf8(text)) {
      json.String(text);
    } else {
      WriteSize(text.size(), json);
    }
  }
  json.EndArray();
}

void WriteMembers(const Proto& message, JsonWriter& json);

void WriteObject(const Proto& message, JsonWriter& json) {
  WriteMembers(message, json.BeginObject());
  json.EndObject();
}

// Outside tensors, event.proto has lists of messages and of doubles only.
void WriteList(const Proto& message, const Field* field, JsonWriter& json) {
  const auto& fields = *message.GetReflection();
  json.BeginArray();
  for (int i = 0; i < fields.FieldSize(message, field); ++i) {
    if (field->type() == Field::TYPE_MESSAGE) {
      WriteObject(fields.GetRepeatedMessage(message, field, i), json);
    } else {
      json.Double(fields.GetRepeatedDouble(message, field, i));
    }
  }
  json.EndArray();
}

void WriteSingle(const Proto& message, const Field* field, JsonWriter& json) {
  const auto& fields = *message.GetReflection();
  switch (field->type()) {
    case Field::TYPE_MESSAGE:
      WriteObject(fields.GetMessage(message, field), json);
      break;
    case Field::TYPE_BYTES:
      WriteSize(fields.GetString(message, field).size(), json);
      break;
    case Field::TYPE_STRING:
      json.String(fields.GetString(message, field));
      break;
    case Field::TYPE_ENUM:
      json.String(fields.GetEnum(message, field)->name());
      break;
    case Field::TYPE_FLOAT:
      json.Float(fields.GetFloat(message, field));
      break;
    case Field::TYPE_DOUBLE:
      json.Double(fields.GetDouble(message, field));
      break;
    case Field::TYPE_INT32:
      json.Int(fields.GetInt32(message, field));
      break;
    default:
      json.Int(fields.GetInt64(message, field));
  }
}

void WriteMembers(const Proto& message, JsonWriter& json) {
  if (const auto* tensor = dynamic_cast<const tf::Summary::Tensor*>(&message))
    return WriteTensor(*tensor, json);
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const Field* field = message.GetDescriptor()->field(i);
    // A step or a minimum of zero is printed, although protobuf treats it as absent.
    const bool measure = field->type() == Field::TYPE_DOUBLE || field->type() == Field::TYPE_INT64;
    if (field->is_repeated()) {
      WriteList(message, field, json.Key(field->name()));
    } else if (measure || message.GetReflection()->HasField(message, field)) {
      WriteSingle(message, field, json.Key(field->name()));
    }
  }
}

}  // namespace

std::string EventToJson(std::string_view run, const tf::Event& event) {
  std::string text;
  JsonWriter json(text);
  WriteMembers(event, json.BeginObject().Key("run").String(run));
  json.EndObject();
  return text;
}

}  // namespace exampled
