#include "base/bytes.h"

#include <unistd.h>

#include <cstdlib>

namespace exampled {

// std::random_device is not used, since its sources depend on how the C++ library was built.
uint64_t RandomId() {
  uint64_t id = 0;
  while (id == 0) {
    if (::getentropy(&id, sizeof id) != 0) std::abort();
  }
  return id;
}

}  // namespace exampled
