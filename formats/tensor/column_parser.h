// Parsing of examples into columns, with no schema.
#pragma once

#include <memory>

#include "formats/tensor/batch_parser.h"

namespace exampled {

// Makes a BatchParser that gives the tensors which protocol.proto describes under
// TensorOptions.columns. The only example that does not fit is one with a feature list whose steps
// differ in kind.
std::unique_ptr<BatchParser> MakeColumnParser();

}  // namespace exampled
