// Flattening of nested JSON values into the fields of a row.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "formats/json/json.h"
#include "formats/table/columns.h"

namespace exampled {

// Turns an object's members into columns like "a/b", a list of objects into a list for each of
// their members, and lists in lists into one list.
class JsonFlattener {
 public:
  JsonFlattener(Columns& columns, Row& row) : columns_(columns), row_(row) {}

  // Clears the row.
  void StartRow();
  // Adds the fields of one value, which must last as long as the row. An error continues a sentence
  // about the row. Only INVALID_ARGUMENT lets later rows be read.
  Status Add(const std::string& name, const JsonValue& value);
  // Fails if two values gave the same column.
  Status FinishRow();

 private:
  // The values at one depth of a list. Null stands for a member that an object lacks.
  using Level = std::vector<const JsonValue*>;

  // `field` says which lists the level is in.
  Status AddLevel(const std::string& name, const Level& level, const Field& field, int depth);
  Status AddLists(const std::string& name, const Level& level, Field field, int depth);
  Status AddObjects(const std::string& name, const Level& level, const Field& field, int depth);
  Status AddCells(const std::string& name, const Level& level, Field field);

  Columns& columns_;
  Row& row_;
  // The bytes of cells that were given in base64.
  std::deque<std::string> decoded_;
  // The number of values, gaps and bytes of names that the row has made.
  size_t work_ = 0;
};

}  // namespace exampled
