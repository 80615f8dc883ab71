#include "storage/page_checksum.h"

#include <bit>

#include "proto/bytes.h"
#include "storage/file_pages.h"
#include "storage/format.h"

namespace exampled::storage {
namespace {

uint32_t Expected(std::span<const char> page, int64_t offset) {
  return Crc32c({page.data(), kUsableBytes}, static_cast<uint32_t>(offset / kPageBytes));
}

uint32_t Stamp(std::span<const char> page) { return Load<uint32_t>(&page[kUsableBytes]); }

}  // namespace

void StampPage(std::span<char> page, int64_t offset) {
  Put(Expected(page, offset), &page[kUsableBytes]);
}

bool UnstampPage(std::span<char> page, int64_t offset) {
  const bool sound = Stamp(page) != 0
                         ? Stamp(page) == Expected(page, offset)
                         : !HasLostItsEnd({page.data(), page.size()}, offset / kPageBytes + 1);
  Put(uint32_t{0}, &page[kUsableBytes]);
  return sound;
}

void MendPage(std::span<char> page, int64_t offset) {
  constexpr uint32_t kPolynomial = 0x82f63b78;
  if (Stamp(page) == 0) return;
  const uint32_t difference = Stamp(page) ^ Expected(page, offset);
  if (std::has_single_bit(difference)) return StampPage(page, offset);
  // Each bit changes the CRC in a way of its own: by one more step of the register than the next.
  uint32_t change = 1;
  for (size_t bit = kUsableBytes * 8; bit-- > 0 && difference != 0;) {
    change = change >> 1 ^ ((change & 1) != 0 ? kPolynomial : 0);
    if (change != difference) continue;
    page[bit / 8] = static_cast<char>(page[bit / 8] ^ 1 << bit % 8);
    return;
  }
}

}  // namespace exampled::storage
