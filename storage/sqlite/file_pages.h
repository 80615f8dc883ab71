// SQLite's file format, as far as it takes to tell pages apart and find chunks without SQLite.
// Nothing here trusts the file: it may be damaged, behind the log, or changing.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/sqlite/sql.h"

namespace exampled::storage {

// An overflow page starts with the number of the next.
inline constexpr size_t kLinkBytes = sizeof(uint32_t);

// A row of a table's leaf that is laid out as a chunk's is.
struct Cell {
  int64_t key = 0;
  // The first kLocalBytes of its blob.
  std::string_view local;
  uint32_t overflow_pages = 0;
  uint32_t first_overflow = 0;
};

// False if it cannot be read whole. What is missing is zeros.
bool ReadPage(Database& db, uint32_t number, std::string& page);

// None, unless the page is a table's leaf. They point into it.
std::vector<Cell> CellsOf(std::string_view page);

// The child that holds `key` if the table has it, and the child before that one. Either is 0 if
// there is none, as when the page is not an inner page of a table.
struct Children {
  uint32_t at = 0;
  uint32_t before = 0;
};
Children ChildrenFor(std::string_view page, int64_t key);

// Whether it looks like an overflow page, and not like a page of a tree or of the free list.
bool IsOverflow(std::string_view page);

// Whether it is a page of a tree that has a cell at its end, and nothing but zeros in its last
// sector.
bool HasZeroedTail(std::string_view page, uint32_t number);

// The page that an overflow page links to.
uint32_t LinkOf(const char* page);

// The page after this one that can hold data. SQLite lays a new row's pages out in this order.
uint32_t PageAfter(uint32_t number);

// Where an overflow page's share of the blob starts in the file.
uint64_t OverflowOffset(uint32_t number);

}  // namespace exampled::storage
