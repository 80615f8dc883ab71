#include "storage/index/index_use.h"

#include <algorithm>

#include "base/crc32c.h"
#include "base/wire_format.h"

namespace exampled::storage {

uint32_t IndexUse::weighting() const {
  if (weights.empty()) return 0;
  std::string bytes;
  for (const auto& [name, weight] : weights) {
    AppendField(1, name, bytes);
    AppendVarint(weight, bytes);
  }
  return std::max(Crc32c(bytes), uint32_t{1});
}

}  // namespace exampled::storage
