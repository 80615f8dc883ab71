// The layout of pages is that of SQLite's file format. Its integers are big-endian.
#include "storage/raw_chunks.h"

#include <algorithm>
#include <limits>

#include "proto/bytes.h"
#include "storage/chunk.h"
#include "storage/format.h"

namespace exampled::storage {
namespace {

constexpr char kTableLeaf = 0x0d;
constexpr size_t kCellCountOffset = 3;
constexpr size_t kCellPointersOffset = 8;
// Of a chunk's row: its own size, the id's NULL, and the blob's type.
constexpr size_t kRowHeaderBytes = 5;
constexpr size_t kLargestRow = 256 << 10;

uint16_t Load16(std::string_view page, size_t at) {
  return __builtin_bswap16(Load<uint16_t>(&page[at]));
}
uint32_t Load32(std::string_view page, size_t at) {
  return __builtin_bswap32(Load<uint32_t>(&page[at]));
}

uint64_t TakeSqliteVarint(std::string_view page, size_t& at) {
  uint64_t value = 0;
  for (int i = 0; i < 9 && at < page.size(); ++i) {
    const auto byte = static_cast<uint8_t>(page[at++]);
    value = i == 8 ? value << 8 | byte : value << 7 | (byte & 0x7f);
    if (byte < 0x80) break;
  }
  return value;
}

}  // namespace

RawChunks::RawChunks(Database& db) : db_(db) {
  // An unreadable page is not the end of the file, but a megabyte of them is.
  constexpr int kMostUnreadable = 128;
  std::string page;
  for (uint32_t number = 2, unreadable = 0; unreadable < kMostUnreadable; ++number) {
    unreadable = ReadPage(number, page) ? 0 : unreadable + 1;
    if (page[0] == kTableLeaf) Index(number, page);
  }
}

bool RawChunks::ReadPage(uint32_t number, std::string& page) const {
  page.assign(kPageBytes, 0);
  return number != 0 && db_.ReadFile(uint64_t{number - 1} * kPageBytes, page).ok();
}

void RawChunks::Index(uint32_t number, std::string_view page) {
  const size_t cells = std::min<size_t>(Load16(page, kCellCountOffset), kPageBytes / kLocalBytes);
  for (size_t i = 0; i < cells; ++i) {
    size_t at = Load16(page, kCellPointersOffset + 2 * i);
    const uint64_t size = TakeSqliteVarint(page, at) - kRowHeaderBytes;
    const auto key = static_cast<int64_t>(TakeSqliteVarint(page, at));
    at += kRowHeaderBytes;
    if (size < kLocalBytes || size > kLargestRow ||
        at + kLocalBytes + sizeof(uint32_t) > page.size())
      continue;
    if (const size_t count = CountPositions(key, page.substr(at, kLocalBytes)); count != 0) {
      cells_[key] = {number, static_cast<uint32_t>(at), static_cast<uint32_t>(size),
                     static_cast<uint32_t>(count)};
    }
  }
}

std::string RawChunks::Assemble(const Cell& cell) const {
  std::string page;
  ReadPage(cell.page, page);
  std::string row = page.substr(cell.offset, kLocalBytes);
  for (uint32_t next = Load32(page, cell.offset + kLocalBytes); row.size() < cell.size;) {
    ReadPage(next, page);
    row.append(page, sizeof(uint32_t));
    // Where the link is lost, the next page of the file is the best guess.
    next = Load32(page, 0) != 0 ? Load32(page, 0) : next + 1;
  }
  return row;
}

bool RawChunks::Read(int64_t key, Record& record) {
  auto cell = cells_.upper_bound(key);
  if (cell == cells_.begin() || key - (--cell)->first >= cell->second.count) return false;
  if (std::exchange(row_key_, cell->first) != cell->first) row_ = Assemble(cell->second);
  return FindInRow(row_key_, row_, key, record);
}

int64_t RawChunks::Next(int64_t key) const {
  const auto after = cells_.upper_bound(key);
  if (after != cells_.begin() && key + 1 - std::prev(after)->first < std::prev(after)->second.count)
    return key + 1;
  return after == cells_.end() ? std::numeric_limits<int64_t>::max() : after->first;
}

}  // namespace exampled::storage
