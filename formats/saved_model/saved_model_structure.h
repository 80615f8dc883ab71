// Descriptions of the Python values that a model's functions take and return.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "formats/tensor/tensor_types.h"

namespace exampled {

// A nested Python value, as tf.nest knows them: a constant, a container, or a spec, which stands
// for a tensor and gives its dtype and shape. A composite spec stands for several tensors.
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
  // This is a constant's Python text, a tensor spec's name, or the class name of a composite spec
  // or named tuple.
  std::string text;
  // Only tensor, sparse and ragged specs have a dtype and a shape.
  int dtype = 0;
  Shape shape;
  // How many tensors a spec of any kind is made of.
  size_t tensors = 0;
  // These are a container's items, or a composite spec's arguments. A dict's are sorted by key.
  std::vector<Structure> items;
};

// Formats a structure as Python would, in text that is safe to show in a terminal. For example:
// "((TensorSpec(shape=(None, 1), dtype=tf.float32, name='x'),), {'training': False})".
std::string PythonText(const Structure& structure);

// Returns all the specs in a structure, in the order in which TensorFlow passes their tensors.
std::vector<const Structure*> Specs(const Structure& structure);

namespace tf {
class StructuredValue;
class TensorInfo;
}  // namespace tf

Structure StructureFromProto(const tf::StructuredValue& value);
Structure SpecFromProto(const tf::TensorInfo& tensor);

}  // namespace exampled
