#include "formats/saved_model/saved_model_structure.h"

#include <algorithm>

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "base/text.h"
#include "exampled/proto/saved_model.pb.h"

namespace exampled {
namespace {

using Kind = Structure::Kind;
using Value = tf::StructuredValue;

std::string PythonString(const std::string& text) {
  return "'" + Printable(absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}})) + "'";
}

std::string PythonFloat(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string Dimensions(const std::vector<int64_t>& shape) {
  return absl::StrJoin(shape, ", ", [](std::string* to, int64_t size) {
    *to += size < 0 ? "None" : std::to_string(size);
  });
}

// Returns text like "shape=(None,), dtype=tf.float32".
std::string ShapeAndDType(const Shape& shape, int dtype) {
  return fmt::format(
      "shape={}, dtype=tf.{}",
      shape ? "(" + Dimensions(*shape) + (shape->size() == 1 ? ",)" : ")") : "<unknown>",
      PythonDTypeName(dtype));
}

std::string ConstantText(const Value& value) {
  const auto array = [](const char* type, const tf::TensorProto& tensor) {
    return fmt::format("<{}: {}>", type,
                       ShapeAndDType(ShapeFromProto(tensor.tensor_shape()), tensor.dtype()));
  };
  switch (value.kind_case()) {
    case Value::kNoneValue:
      return "None";
    case Value::kFloat64Value:
      return PythonFloat(value.float64_value());
    case Value::kInt64Value:
      return std::to_string(value.int64_value());
    case Value::kStringValue:
      return PythonString(value.string_value());
    case Value::kBoolValue:
      return value.bool_value() ? "True" : "False";
    case Value::kTensorShapeValue: {
      const Shape shape = ShapeFromProto(value.tensor_shape_value());
      return shape ? "TensorShape([" + Dimensions(*shape) + "])" : "TensorShape(None)";
    }
    case Value::kTensorDtypeValue:
      return "tf." + PythonDTypeName(value.tensor_dtype_value());
    case Value::kTensorValue:
      return array("tf.Tensor", value.tensor_value());
    case Value::kNumpyValue:
      return array("np.ndarray", value.numpy_value());
    default:
      return "<unknown>";
  }
}

Structure TensorSpec(const std::string& name, int dtype, const tf::TensorShapeProto& shape) {
  return {.kind = Kind::kTensorSpec,
          .text = name,
          .dtype = dtype,
          .shape = ShapeFromProto(shape),
          .tensors = 1};
}

Structure Sequence(Kind kind, const Value::Sequence& sequence) {
  Structure structure = {.kind = kind};
  for (const Value& item : sequence.values()) structure.items.push_back(StructureFromProto(item));
  return structure;
}

Structure Members(Kind kind, const std::string& name,
                  const google::protobuf::RepeatedPtrField<Value::Member>& members) {
  Structure structure = {.kind = kind, .text = name};
  for (const Value::Member& member : members) {
    structure.items.emplace_back(StructureFromProto(member.value())).key = member.key();
  }
  if (kind == Kind::kDict) {
    std::sort(structure.items.begin(), structure.items.end(),
              [](const Structure& a, const Structure& b) { return a.key < b.key; });
  }
  return structure;
}

Structure Composite(const tf::TypeSpecProto& proto) {
  Structure spec = {.kind = Kind::kOtherSpec,
                    .text = proto.type_spec_class_name(),
                    .tensors = static_cast<size_t>(std::max(proto.num_flat_components(), 1)),
                    .items = StructureFromProto(proto.type_state()).items};
  const auto& state = proto.type_state().tuple_value().values();
  if (proto.type_spec_class() == tf::TypeSpecProto::SPARSE_TENSOR_SPEC && state.size() >= 2) {
    spec.kind = Kind::kSparseSpec;
    spec.text = "SparseTensorSpec";
    spec.tensors = 3;  // Indices, values and dense shape.
  } else if (proto.type_spec_class() == tf::TypeSpecProto::RAGGED_TENSOR_SPEC &&
             state.size() >= 3) {
    spec.kind = Kind::kRaggedSpec;
    spec.text = "RaggedTensorSpec";
    // A ragged tensor is made of its values, and row splits for each ragged dimension.
    spec.tensors = 1 + std::clamp<int64_t>(state[2].int64_value(), 0, INT32_MAX);
  } else {
    if (spec.text.empty()) spec.text = "TypeSpec";
    return spec;
  }
  spec.shape = ShapeFromProto(state[0].tensor_shape_value());
  spec.dtype = state[1].tensor_dtype_value();
  return spec;
}

void AddSpecs(const Structure& structure, std::vector<const Structure*>& to) {
  if (structure.tensors > 0) {
    to.push_back(&structure);
  } else {
    for (const Structure& item : structure.items) AddSpecs(item, to);
  }
}

}  // namespace

std::string PythonText(const Structure& structure) {
  const std::string items =
      absl::StrJoin(structure.items, ", ", [&](std::string* to, const Structure& item) {
        if (structure.kind == Kind::kDict) *to += PythonString(item.key) + ": ";
        if (structure.kind == Kind::kNamedTuple) *to += Printable(item.key) + "=";
        *to += PythonText(item);
      });
  switch (structure.kind) {
    case Kind::kConstant:
      return structure.text;
    case Kind::kTensorSpec:
      return fmt::format("TensorSpec({}{})", ShapeAndDType(structure.shape, structure.dtype),
                         structure.text.empty() ? "" : ", name=" + PythonString(structure.text));
    case Kind::kList:
      return "[" + items + "]";
    case Kind::kTuple:
      return "(" + items + (structure.items.size() == 1 ? ",)" : ")");
    case Kind::kDict:
      return "{" + items + "}";
    default:
      return Printable(structure.text) + "(" + items + ")";
  }
}

std::vector<const Structure*> Specs(const Structure& structure) {
  std::vector<const Structure*> specs;
  AddSpecs(structure, specs);
  return specs;
}

Structure StructureFromProto(const Value& value) {
  const auto tensor = [](const Value::Spec& spec) {
    return TensorSpec(spec.name(), spec.dtype(), spec.shape());
  };
  switch (value.kind_case()) {
    case Value::kTensorSpecValue:
      return tensor(value.tensor_spec_value());
    case Value::kBoundedTensorSpecValue:
      return tensor(value.bounded_tensor_spec_value());
    case Value::kTypeSpecValue:
      return Composite(value.type_spec_value());
    case Value::kListValue:
      return Sequence(Kind::kList, value.list_value());
    case Value::kTupleValue:
      return Sequence(Kind::kTuple, value.tuple_value());
    case Value::kDictValue:
      return Members(Kind::kDict, "", value.dict_value().fields());
    case Value::kNamedTupleValue:
      return Members(Kind::kNamedTuple, value.named_tuple_value().name(),
                     value.named_tuple_value().values());
    default:
      return {.text = ConstantText(value)};
  }
}

Structure SpecFromProto(const tf::TensorInfo& tensor) {
  if (tensor.has_composite_tensor()) return Composite(tensor.composite_tensor().type_spec());
  if (!tensor.has_coo_sparse()) return TensorSpec("", tensor.dtype(), tensor.tensor_shape());
  tf::TypeSpecProto sparse;
  sparse.set_type_spec_class(tf::TypeSpecProto::SPARSE_TENSOR_SPEC);
  Value::Sequence& state = *sparse.mutable_type_state()->mutable_tuple_value();
  *state.add_values()->mutable_tensor_shape_value() = tensor.tensor_shape();
  state.add_values()->set_tensor_dtype_value(tensor.dtype());
  return Composite(sparse);
}

}  // namespace exampled
