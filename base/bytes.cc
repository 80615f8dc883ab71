#include "base/bytes.h"

#include <random>

#include <isa-l/crc.h>

namespace exampled {

uint32_t Crc32c(std::string_view bytes, uint32_t before) {
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~before);
}

uint64_t RandomId() {
  std::random_device device("getentropy");
  return std::uniform_int_distribution<uint64_t>(1)(device);
}

}  // namespace exampled
