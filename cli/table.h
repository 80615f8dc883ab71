// Reports for people.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <exampled/selection.h>

#include "formats/io/output.h"
#include "formats/json/json_writer.h"

namespace exampled::cli {

class Table {
 public:
  // One letter for each column: 'l' or 'r', for its alignment.
  explicit Table(std::string alignment) : alignment_(std::move(alignment)) {}

  // Cells are made printable.
  void Add(std::vector<std::string> cells);
  // With `fit`, lines that are too long for the terminal on standard output are cut.
  Status Print(Output& out, bool fit = false) const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

// "2026-03-01 14:05:09" in the local zone, or "-".
std::string LocalTime(std::optional<Time> time);

// RFC 3339 in UTC, or null.
void WriteTime(std::optional<Time> time, JsonWriter& json);

std::string UserName(uint32_t uid);

}  // namespace exampled::cli
