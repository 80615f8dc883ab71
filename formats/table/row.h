// The rows of a table, whatever the format of its file.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/crc32c.h"
#include "base/status.h"
#include "base/text.h"
#include "formats/io/input.h"
#include "formats/table/cell.h"

namespace exampled {

class Column;

// Receives a warning for the user.
using Notify = std::function<void(std::string_view)>;

// What one row has in one column: a cell, or the cells of a list that has been flattened.
struct Field {
  Column* column = nullptr;
  // These index Row::cells.
  size_t begin = 0;
  size_t end = 0;
  // The length of the outermost list, if there is one.
  std::optional<size_t> steps;
  // If the lists inside that one differ in length, these are their lengths.
  std::vector<size_t> ragged_steps;
  // If there are lists in a list and they do not differ, these are the lengths at each depth.
  std::vector<int64_t> shape;
};

struct Row {
  std::span<const Cell> CellsOf(const Field& field) const {
    return std::span(cells).subspan(field.begin, field.end - field.begin);
  }
  // Returns text like "birds.csv: line 12", to begin a message about the row.
  std::string Location() const { return fmt::format("{}: line {}", file, Commas(line)); }

  // Returns whether the row had this checksum at a time when only its start had been written.
  bool StartHadChecksum(uint64_t earlier) const {
    uint32_t start = checksum_seed;
    for (size_t i = 0; i < content.size(); ++i) {
      if (Crc32c("\n", start) == earlier) return true;
      start = Crc32c(content.substr(i, 1), start);
    }
    return false;
  }

  void Clear() {
    problem = OkStatus();
    fields.clear();
    cells.clear();
    token.clear();
    example.reset();
    is_record = false;
  }

  std::string_view file;
  uint64_t line = 0;
  // An error, which names the row, if it cannot be stored. Later rows can still be read.
  Status problem;
  // A checksum of the row's content. Imports resume by it, so it never changes.
  uint32_t checksum = 0;
  // For CSV, this is the text that the checksum is of, and its seed.
  std::string_view content;
  uint32_t checksum_seed = 0;
  std::vector<Field> fields;
  std::vector<Cell> cells;
  std::string token;
  // A line in the form that `examplectl read` writes is a record already, and has no fields.
  bool is_record = false;
  std::optional<std::string> example;
};

// Reads a table one row at a time, in bounded memory. Use it like TfRecordReader.
class RowReader {
 public:
  virtual ~RowReader() = default;

  // Moves to the next row. Returns false at the end, and once status() is an error.
  virtual bool Next() = 0;
  virtual const Input& input() const = 0;

  // Returns the row, which is valid until the next call of Next.
  const Row& row() const { return row_; }
  // Returns an error if reading cannot go on.
  const Status& status() const { return status_; }

 protected:
  Row row_;
  Status status_;
};

}  // namespace exampled
