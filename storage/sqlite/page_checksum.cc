#include "storage/sqlite/page_checksum.h"

#include <bit>

#include "base/bytes.h"
#include "base/crc32c.h"
#include "storage/sqlite/file_pages.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

uint32_t ExpectedChecksum(std::span<const char> page, int64_t offset) {
  return Crc32c({page.data(), kUsableBytes}, static_cast<uint32_t>(offset / kPageBytes));
}

uint32_t StoredChecksum(std::span<const char> page) { return Load<uint32_t>(&page[kUsableBytes]); }

}  // namespace

void SetPageChecksum(std::span<char> page, int64_t offset) {
  Put(ExpectedChecksum(page, offset), &page[kUsableBytes]);
}

bool VerifyAndClearChecksum(std::span<char> page, int64_t offset) {
  const bool sound = StoredChecksum(page) != 0
                         ? StoredChecksum(page) == ExpectedChecksum(page, offset)
                         : !HasZeroedTail({page.data(), page.size()}, offset / kPageBytes + 1);
  Put(uint32_t{0}, &page[kUsableBytes]);
  return sound;
}

void RepairBitFlip(std::span<char> page, int64_t offset) {
  constexpr uint32_t kPolynomial = 0x82f63b78;
  if (StoredChecksum(page) == 0) return;
  const uint32_t difference = StoredChecksum(page) ^ ExpectedChecksum(page, offset);
  if (std::has_single_bit(difference)) return SetPageChecksum(page, offset);
  // Flipping any one bit changes the CRC by a distinct value, which is that of the following bit
  // shifted once more through the CRC's register.
  uint32_t change = 1;
  for (size_t bit = kUsableBytes * 8; bit-- > 0 && difference != 0;) {
    change = change >> 1 ^ ((change & 1) != 0 ? kPolynomial : 0);
    if (change != difference) continue;
    page[bit / 8] = static_cast<char>(page[bit / 8] ^ 1 << bit % 8);
    return;
  }
}

}  // namespace exampled::storage
