#include "storage/sqlite/file_pages.h"

#include <algorithm>
#include <bit>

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

[[gnu::always_inline]] inline uint64_t TakeVarint(std::string_view page, size_t& at) {
  // Keys have about seven bytes, and a search decodes twenty, so up to eight are decoded at once.
  uint64_t value =
      at + 8 <= page.size() ? __builtin_bswap64(Load<uint64_t>(&page[at])) : ~uint64_t{0};
  if (const uint64_t last_bytes = ~value & 0x8080'8080'8080'8080; last_bytes != 0) {
    const int bits = std::countl_zero(last_bytes) + 8;
    at += bits / 8;
    value >>= 64 - bits;
    value = (value & 0x007f'007f'007f'007f) | (value & 0x7f00'7f00'7f00'7f00) >> 1;
    value = (value & 0x0000'3fff'0000'3fff) | (value & 0x3fff'0000'3fff'0000) >> 2;
    return (value & 0x0fff'ffff) | (value & 0x0fff'ffff'0000'0000) >> 4;
  }
  value = 0;
  for (int i = 0; i < 9 && at < page.size(); ++i) {
    const auto byte = static_cast<uint8_t>(page[at++]);
    value = i == 8 ? value << 8 | byte : value << 7 | (byte & 0x7f);
    if (byte < 0x80) break;
  }
  return value;
}

size_t CellCount(std::string_view leaf) {
  if (leaf[0] != kTableLeaf) return 0;
  return std::min<size_t>(Load16(leaf, kCellCountOffset), kPageBytes / kLocalBytes);
}

// Returns nullopt unless the cell is laid out like a chunk's, and its key is at most `most`.
std::optional<Cell> CellAt(std::string_view leaf, size_t index, int64_t most = INT64_MAX) {
  size_t at = Load16(leaf, kLeafHeaderBytes + 2 * index);
  const uint64_t size = TakeVarint(leaf, at) - kRowHeaderBytes;
  const auto key = static_cast<int64_t>(TakeVarint(leaf, at));
  at += kRowHeaderBytes;
  if (key > most || size <= kLocalBytes || size > kLargestRow || at + kLocalBytes > leaf.size())
    return std::nullopt;
  const size_t pages = (size - kLocalBytes + kOverflowBytes - 1) / kOverflowBytes;
  return Cell{key, leaf.substr(at, kLocalBytes), static_cast<uint32_t>(pages),
              Load32(leaf, at + kLocalBytes)};
}

}  // namespace

bool ReadPage(Database& db, uint32_t number, std::string& page) {
  page.assign(kPageBytes, 0);
  return number != 0 && db.ReadFile(uint64_t{number - 1} * kPageBytes, page);
}

std::vector<Cell> CellsOf(std::string_view page) {
  std::vector<Cell> cells;
  for (size_t i = 0, count = CellCount(page); i < count; ++i) {
    if (const std::optional<Cell> cell = CellAt(page, i)) cells.push_back(*cell);
  }
  return cells;
}

std::optional<Cell> CellFor(std::string_view page, int64_t key) {
  for (size_t i = CellCount(page); i > 0; --i) {
    if (const std::optional<Cell> cell = CellAt(page, i - 1, key)) return cell;
  }
  return std::nullopt;
}

void PrefetchCells(std::string_view page) {
  for (size_t i = 0, count = CellCount(page); i < count; ++i)
    __builtin_prefetch(&page[Load16(page, kLeafHeaderBytes + 2 * i) % kPageBytes]);
}

Children ChildrenFor(std::string_view page, int64_t key) {
  const size_t count = Load16(page, kCellCountOffset);
  if (page[0] != kTableInner || kInnerHeaderBytes + 2 * count > page.size()) return {};
  // A cell holds a child's page number and an upper bound on the child's keys. The last child has
  // no cell; its number is in the page's header.
  const auto cell = [&](size_t i) -> size_t {
    return i < count ? Load16(page, kInnerHeaderBytes + 2 * i) : kInnerHeaderBytes - kLinkBytes;
  };
  const auto is_before = [&](size_t i) {
    size_t at = Load16(page, kInnerHeaderBytes + 2 * i) + kLinkBytes;
    return static_cast<int64_t>(TakeVarint(page, at)) < key;
  };
  // This binary search has no branch that depends on the random key.
  size_t low = 0;
  for (size_t left = count + 1; left > 1; left -= left / 2)
    low += (left / 2) & -static_cast<size_t>(is_before(low + left / 2 - 1));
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

uint32_t PageAfter(uint32_t number, uint32_t steps) {
  const uint32_t to_next_map = kMapEvery - (number + kMapEvery - 2) % kMapEvery;
  return number + steps + (steps >= to_next_map ? 1 : 0);
}

uint64_t OverflowOffset(uint32_t number) { return uint64_t{number - 1} * kPageBytes + kLinkBytes; }

}  // namespace exampled::storage
