#pragma once

#include <string>

#include "base/text.h"
#include "formats/io/input.h"
#include "formats/tensor/schema.h"

namespace exampled::cli {

// Reads a schema from a file, and returns it in binary form. Errors name the file.
inline StatusOr<std::string> ReadSchemaFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string content, ReadWholeFile(path, kMaxSchemaFileBytes));
  const StatusOr<Schema> schema = ParseSchema(content);
  RETURN_IF_ERROR(Annotate(schema.status(), path == "-" ? "standard input" : Printable(path)));
  return ToBinary(*schema);
}

}  // namespace exampled::cli
