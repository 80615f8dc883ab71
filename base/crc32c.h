// CRC-32C, the checksum of records, pages, tokens and TFRecord files.
#pragma once

#include <cstdint>
#include <string_view>

namespace exampled {

// Returns the CRC-32C of `bytes`. To checksum data in parts, pass the CRC so far as `before`.
uint32_t Crc32c(std::string_view bytes, uint32_t before = 0);

// Crc32c() uses the processor's instruction if it has one, which is so from SSE 4.2 and on most of
// ARMv8, in 32-bit mode too. Otherwise it uses tables. Only tests need these two.
bool HasCrc32cInstruction();
uint32_t Crc32cByTables(std::string_view bytes, uint32_t before = 0);

}  // namespace exampled
