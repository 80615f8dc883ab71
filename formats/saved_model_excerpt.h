// Protobuf's parser gives no reasons and has no bound on its memory, so it sees only an excerpt.
#pragma once

#include <string>
#include <string_view>

#include "proto/status.h"

namespace exampled {

// The file without the parts that we never read, such as large constants. Fails if the rest is
// malformed or past a limit. Messages follow the file's name.
StatusOr<std::string> ModelExcerpt(std::string_view file);

}  // namespace exampled
