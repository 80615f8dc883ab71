#include "base/bytes.h"

#include <random>

namespace exampled {

uint64_t RandomId() {
  std::random_device device("getentropy");
  return std::uniform_int_distribution<uint64_t>(1)(device);
}

}  // namespace exampled
