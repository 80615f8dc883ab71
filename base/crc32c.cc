#include "base/crc32c.h"

#include <array>

#include "base/bytes.h"

// CRC_TARGET lets a function use the instruction, though the program is built for processors that
// may lack it.
#if defined(__x86_64__)
#include <nmmintrin.h>
#define CRC_TARGET [[gnu::target("sse4.2")]]
#elif defined(__aarch64__) || defined(__arm__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#if defined(__aarch64__)
#include <arm_acle.h>
#define CRC_TARGET [[gnu::target("+crc")]]
#else
#define CRC_TARGET [[gnu::target("arch=armv8-a+crc+simd")]]
#endif
#endif

namespace exampled {
namespace {

// Castagnoli's polynomial, with its bits in reverse order.
constexpr uint32_t kPolynomial = 0x82f6'3b78;

// Advances a CRC's register over `kZeros` bytes of zeros. That is a linear map, so it is the sum of
// one table entry for each of the register's bytes.
template <size_t kZeros>
uint32_t SkipZeros(uint32_t crc) {
  static constexpr auto kTables = [] {
    std::array<std::array<uint32_t, 256>, 4> tables = {};
    for (size_t bit = 0; bit < 32; ++bit) {
      uint32_t image = uint32_t{1} << bit;
      for (size_t i = 0; i < 8 * kZeros; ++i) image = (image >> 1) ^ ((image & 1) * kPolynomial);
      const size_t first = size_t{1} << (bit % 8);
      for (size_t i = 0; i < first; ++i) tables[bit / 8][first + i] = tables[bit / 8][i] ^ image;
    }
    return tables;
  }();
  return kTables[0][crc & 0xff] ^ kTables[1][(crc >> 8) & 0xff] ^ kTables[2][(crc >> 16) & 0xff] ^
         kTables[3][crc >> 24];
}

#if defined(__x86_64__)
CRC_TARGET uint32_t Step(uint32_t crc, uint8_t value) { return _mm_crc32_u8(crc, value); }
CRC_TARGET uint32_t Step(uint32_t crc, uint32_t value) { return _mm_crc32_u32(crc, value); }
CRC_TARGET uint32_t Step(uint32_t crc, uint64_t value) { return _mm_crc32_u64(crc, value); }
#elif defined(__aarch64__)
CRC_TARGET uint32_t Step(uint32_t crc, uint8_t value) { return __crc32cb(crc, value); }
CRC_TARGET uint32_t Step(uint32_t crc, uint32_t value) { return __crc32cw(crc, value); }
CRC_TARGET uint32_t Step(uint32_t crc, uint64_t value) { return __crc32cd(crc, value); }
#elif defined(__arm__)
// Here arm_acle.h has these only if the whole program is built for ARMv8.
CRC_TARGET uint32_t Step(uint32_t crc, uint8_t value) { return __builtin_arm_crc32cb(crc, value); }
CRC_TARGET uint32_t Step(uint32_t crc, uint32_t value) { return __builtin_arm_crc32cw(crc, value); }
CRC_TARGET uint32_t Step(uint32_t crc, uint64_t value) {
  return Step(Step(crc, static_cast<uint32_t>(value)), static_cast<uint32_t>(value >> 32));
}
#endif

#ifdef CRC_TARGET
CRC_TARGET uint32_t Crc32cByInstruction(std::string_view bytes, uint32_t before) {
  constexpr size_t kLaneBytes = 80;
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  uint32_t crc = ~before;
  // The instruction takes about three cycles, but at least one can start in every cycle. So three
  // lanes of the data are summed at once, and then joined. All start from 0, so that the processor
  // can begin the next three before it has joined these.
  for (; static_cast<size_t>(end - at) >= 3 * kLaneBytes; at += 3 * kLaneBytes) {
    uint32_t first = 0;
    uint32_t second = 0;
    uint32_t third = 0;
#pragma GCC unroll 10
    for (size_t i = 0; i < kLaneBytes; i += 8) {
      first = Step(first, Load<uint64_t>(at + i));
      second = Step(second, Load<uint64_t>(at + kLaneBytes + i));
      third = Step(third, Load<uint64_t>(at + 2 * kLaneBytes + i));
    }
    crc = SkipZeros<3 * kLaneBytes>(crc) ^
          SkipZeros<kLaneBytes>(SkipZeros<kLaneBytes>(first) ^ second) ^ third;
  }
  for (; end - at >= 8; at += 8) crc = Step(crc, Load<uint64_t>(at));
  for (; end - at >= 4; at += 4) crc = Step(crc, Load<uint32_t>(at));
  for (; at != end; ++at) crc = Step(crc, Load<uint8_t>(at));
  return ~crc;
}
#endif

}  // namespace

uint32_t Crc32c(std::string_view bytes, uint32_t before) {
#ifdef CRC_TARGET
  static const bool has_instruction = HasCrc32cInstruction();
  if (has_instruction) return Crc32cByInstruction(bytes, before);
#endif
  return Crc32cByTables(bytes, before);
}

bool HasCrc32cInstruction() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("sse4.2");
#elif defined(__aarch64__)
  return (::getauxval(AT_HWCAP) & HWCAP_CRC32) != 0;
#elif defined(__arm__)
  return (::getauxval(AT_HWCAP2) & HWCAP2_CRC32) != 0;
#else
  return false;
#endif
}

uint32_t Crc32cByTables(std::string_view bytes, uint32_t before) {
  uint32_t crc = ~before;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    crc = SkipZeros<8>(crc ^ Load<uint32_t>(bytes.data())) ^
          SkipZeros<4>(Load<uint32_t>(bytes.data() + 4));
  }
  for (const char byte : bytes) crc = SkipZeros<1>(crc ^ static_cast<uint8_t>(byte));
  return ~crc;
}

}  // namespace exampled
