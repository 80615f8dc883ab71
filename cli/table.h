// Helpers for formatting the commands' reports.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <exampled/selection.h>

#include "formats/io/output.h"
#include "formats/json/json_writer.h"

namespace exampled::cli {

// A text table with aligned columns.
class Table {
 public:
  // `alignment` has one letter for each column: 'l' for left or 'r' for right.
  explicit Table(std::string alignment) : alignment_(std::move(alignment)) {}

  // Adds a row, and escapes any unprintable characters in its cells.
  void Add(std::vector<std::string> cells);
  // Prints the table. With `fit`, it truncates lines that are wider than the terminal on standard
  // output.
  Status Print(Output& out, bool fit = false) const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

// Formats a time as "2026-03-01 14:05:09" in the local zone, or as "-" if it is absent.
std::string LocalTime(std::optional<Time> time);

// Writes a time as an RFC 3339 string in UTC, or as null if it is absent.
void WriteTime(std::optional<Time> time, JsonWriter& json);

std::string UserName(uint32_t uid);

}  // namespace exampled::cli
