#include "base/crc32c.h"

#include <cstdlib>
#include <random>

#include "tests/support/test.h"

namespace exampled {
namespace {

// The definition, one bit at a time.
uint32_t Crc32cByBits(std::string_view bytes, uint32_t before) {
  uint32_t crc = ~before;
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc & 1) != 0 ? (crc >> 1) ^ 0x82f63b78 : crc >> 1;
  }
  return ~crc;
}

}  // namespace

TEST_CASE("The checksum is CRC-32C and can be continued") {
  CHECK(Crc32c("123456789") == 0xe3069283);
  CHECK(Crc32c("6789", Crc32c("12345")) == 0xe3069283);
  CHECK(Crc32c({}) == 0);
}

TEST_CASE("The instruction and the tables give the same checksum at every length and alignment") {
  std::mt19937 random(1);
  std::string bytes(4400, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  for (size_t start = 0; start < 8; ++start) {
    const uint32_t before = random();
    uint32_t expected = before;
    for (size_t size = 0; start + size < bytes.size(); ++size) {
      const std::string_view part = std::string_view(bytes).substr(start, size);
      REQUIRE(Crc32c(part, before) == expected);
      REQUIRE(Crc32cByTables(part, before) == expected);
      expected = Crc32cByBits(bytes.substr(start + size, 1), expected);
    }
  }
}

// scripts/test-ports runs this on emulated processors with and without the instruction.
TEST_CASE("The checksum instruction is found exactly where the processor has it", "[.]") {
  const char* const expected = std::getenv("EXAMPLED_HAS_CRC");
  REQUIRE(expected != nullptr);
  CHECK(HasCrc32cInstruction() == (std::string_view(expected) == "yes"));
}

}  // namespace exampled
