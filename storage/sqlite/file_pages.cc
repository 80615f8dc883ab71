#include "storage/sqlite/file_pages.h"

#include <algorithm>

#include "base/bytes.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr char kTableInner = 0x05;
constexpr char kTableLeaf = 0x0d;
constexpr size_t kCellCountOffset = 3;
constexpr size_t kLeafHeaderBytes = 8;
constexpr size_t kInnerHeaderBytes = 12;
// The header of a chunk's row holds its own size, a NULL for the id, and the blob's type.
constexpr size_t kRowHeaderBytes = 5;
constexpr size_t kLargestRow = 256 << 10;
// Page 2 is a pointer map, which describes the pages after it. Another follows at this interval.
constexpr uint32_t kMapEvery = kUsableBytes / 5 + 1;

bool IsMap(uint32_t number) { return number % kMapEvery == 2; }

uint16_t Load16(std::string_view page, size_t at) {
  return __builtin_bswap16(Load<uint16_t>(&page[at]));
}

uint32_t Load32(std::string_view page, size_t at) {
  return at + kLinkBytes <= page.size() ? LoadBigEndian32(&page[at]) : 0;
}

uint64_t TakeVarint(std::string_view page, size_t& at) {
  uint64_t value = 0;
  for (int i = 0; i < 9 && at < page.size(); ++i) {
    const auto byte = static_cast<uint8_t>(page[at++]);
    value = i == 8 ? value << 8 | byte : value << 7 | (byte & 0x7f);
    if (byte < 0x80) break;
  }
  return value;
}

}  // namespace

bool ReadPage(Database& db, uint32_t number, std::string& page) {
  page.assign(kPageBytes, 0);
  return number != 0 && db.ReadFile(uint64_t{number - 1} * kPageBytes, page);
}

std::vector<Cell> CellsOf(std::string_view page) {
  std::vector<Cell> cells;
  if (page[0] != kTableLeaf) return cells;
  const size_t count = std::min<size_t>(Load16(page, kCellCountOffset), kPageBytes / kLocalBytes);
  for (size_t i = 0; i < count; ++i) {
    size_t at = Load16(page, kLeafHeaderBytes + 2 * i);
    const uint64_t size = TakeVarint(page, at) - kRowHeaderBytes;
    const auto key = static_cast<int64_t>(TakeVarint(page, at));
    at += kRowHeaderBytes;
    if (size <= kLocalBytes || size > kLargestRow || at + kLocalBytes > page.size()) continue;
    const size_t pages = (size - kLocalBytes + kOverflowBytes - 1) / kOverflowBytes;
    cells.push_back({key, page.substr(at, kLocalBytes), static_cast<uint32_t>(pages),
                     Load32(page, at + kLocalBytes)});
  }
  return cells;
}

Children ChildrenFor(std::string_view page, int64_t key) {
  const size_t count = Load16(page, kCellCountOffset);
  if (page[0] != kTableInner || kInnerHeaderBytes + 2 * count > page.size()) return {};
  // A cell holds a child's page number and an upper bound on the child's keys. The last child has
  // no cell; its number is in the page's header.
  const auto cell = [&](size_t i) -> size_t {
    return i < count ? Load16(page, kInnerHeaderBytes + 2 * i) : kInnerHeaderBytes - kLinkBytes;
  };
  size_t low = 0;
  for (size_t high = count; low < high;) {
    const size_t middle = (low + high) / 2;
    size_t at = cell(middle) + kLinkBytes;
    if (static_cast<int64_t>(TakeVarint(page, at)) < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return {Load32(page, cell(low)), low == 0 ? 0 : Load32(page, cell(low - 1))};
}

bool IsOverflow(std::string_view page) {
  // Overflow pages and pages of the free list start with a page number, where a B-tree page has its
  // type. In a page of the free list, a count comes next.
  const uint32_t count = Load32(page, kLinkBytes);
  return page[0] == 0 && (count == 0 || count > kUsableBytes / kLinkBytes);
}

bool HasZeroedTail(std::string_view page, uint32_t number) {
  constexpr size_t kSectorBytes = 512;
  constexpr size_t kMaxFragmentBytes = 60;
  const size_t header = number == 1 ? 100 : 0;
  if (page[0] == 0 || IsMap(number) || Load16(page, header + kCellCountOffset) == 0 ||
      page.find_first_not_of('\0', kPageBytes - kSectorBytes) != std::string_view::npos) {
    return false;
  }
  // No cell and no free block is made of zeros alone.
  const auto is_zeroed = [](size_t at) { return at >= kPageBytes - kSectorBytes; };
  const bool is_leaf = (page[header] & 8) != 0;
  const size_t pointers = header + (is_leaf ? 8 : 12);
  const size_t end = std::min(pointers + 2 * Load16(page, header + kCellCountOffset), kUsableBytes);
  for (size_t at = pointers; at < end; at += 2) {
    if (is_zeroed(Load16(page, at))) return true;
  }
  // Cells fill a page from its end, except for free blocks. Each free block starts with the byte
  // offset of the next one, and its own size.
  size_t free_until = 0;
  for (size_t at = Load16(page, header + 1); at > free_until && at + 4 <= kUsableBytes;
       at = Load16(page, at)) {
    if (is_zeroed(at)) return true;
    free_until = at + Load16(page, at + 2);
  }
  return free_until + kMaxFragmentBytes < kUsableBytes;
}

uint32_t LinkOf(const char* page) { return LoadBigEndian32(page); }

uint32_t PageAfter(uint32_t number) { return number + (IsMap(number + 1) ? 2 : 1); }

uint64_t OverflowOffset(uint32_t number) { return uint64_t{number - 1} * kPageBytes + kLinkBytes; }

}  // namespace exampled::storage
