// A first pass over saved_model.pb that checks it and copies the parts that we need. Protobuf's
// parser gets only that excerpt, since it has no memory limit and does not say why it fails.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace exampled {

// Returns the file without the parts that we never read, such as large constants. Fails if the rest
// is malformed or over a limit. The caller puts the file's name in front of an error.
StatusOr<std::string> ModelExcerpt(std::string_view file);

}  // namespace exampled
