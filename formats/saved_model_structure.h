// The Python values that a model's functions take and return, with specs in place of tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "formats/tensor_types.h"

namespace exampled {

struct Structure {
  enum class Kind : uint8_t {
    kConstant,
    kTensorSpec,
    kSparseSpec,
    kRaggedSpec,
    kOtherSpec,
    kList,
    kTuple,
    kDict,
    kNamedTuple,
  };

  bool is_composite() const { return kind >= Kind::kSparseSpec && kind <= Kind::kOtherSpec; }

  Kind kind = Kind::kConstant;
  std::string key;  // Its name in the dict or named tuple that holds it.
  // A constant as Python writes it, a tensor spec's name, or the class of a composite or named
  // tuple.
  std::string text;
  // Of a tensor, sparse or ragged spec.
  int dtype = 0;
  Shape shape;
  // How many tensors a spec of any kind is made of.
  size_t tensors = 0;
  // A container's items, a dict's sorted by key; or the arguments of a composite's class.
  std::vector<Structure> items;
};

// "((TensorSpec(shape=(None, 1), dtype=tf.float32, name='x'),), {'training': False})", safe to show
// in a terminal.
std::string PythonText(const Structure& structure);

// The specs of every kind, in the order in which TensorFlow passes their tensors.
std::vector<const Structure*> Specs(const Structure& structure);

namespace tf {
class StructuredValue;
class TensorInfo;
}  // namespace tf

Structure StructureFromProto(const tf::StructuredValue& value);
Structure SpecFromProto(const tf::TensorInfo& tensor);

}  // namespace exampled
