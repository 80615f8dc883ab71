// A parser for just enough of SQLite's file format to tell pages apart and find chunks without
// SQLite. Nothing here trusts the file, which may be damaged, changing, or behind the write-ahead
// log.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/sqlite/sql.h"

namespace exampled::storage {

// An overflow page starts with the number of the next.
inline constexpr size_t kLinkBytes = sizeof(uint32_t);

// A row in a leaf page of a table, laid out like a chunk's row.
struct Cell {
  int64_t key = 0;
  // The first kLocalBytes of its blob.
  std::string_view local;
  uint32_t overflow_pages = 0;
  uint32_t first_overflow = 0;
};

// Returns false if the page cannot be read whole, and leaves zeros for what is missing.
bool ReadPage(Database& db, uint32_t number, std::string& page);

// Returns the page's cells, which point into `page`. There are none unless it is a table's leaf.
std::vector<Cell> CellsOf(std::string_view page);

// Returns the leaf's last cell whose key is at most `key`, if it has one.
std::optional<Cell> CellFor(std::string_view page, int64_t key);
// Has the processor start fetching the keys of a leaf's cells.
void PrefetchCells(std::string_view page);

// Two children of an inner page: the one that holds `key` if the table has that key, and the one
// before it. Either is 0 if there is none, as when the page is not an inner page of a table.
struct Children {
  uint32_t at = 0;
  uint32_t before = 0;
};
Children ChildrenFor(std::string_view page, int64_t key);

// Returns whether the page looks like an overflow page, and not like one of a B-tree or of the free
// list.
bool IsOverflow(std::string_view page);

// Returns whether this is a B-tree page that should have a cell at its end, but has only zeros in
// its last sector.
bool HasZeroedTail(std::string_view page, uint32_t number);

// Returns the number of the page that an overflow page links to.
uint32_t LinkOf(const char* page);

// Returns the page that comes `steps` after `number`, among those that can hold data. SQLite lays
// out a new row's pages in this sequence. `steps` must be below a thousand.
uint32_t PageAfter(uint32_t number, uint32_t steps = 1);

// Returns the byte offset in the file at which an overflow page's share of the blob starts.
uint64_t OverflowOffset(uint32_t number);

}  // namespace exampled::storage
