// Collections' schemas, which are only bytes here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/sqlite/sql.h"

namespace exampled::storage {

// 0 and empty where there is none. Every schema that is set gets a new id.
StatusOr<uint64_t> LoadSchemaId(Database& db, std::string_view collection);
StatusOr<std::string> LoadSchema(Database& db, std::string_view collection);

// Empty removes it.
Status SaveSchema(Database& db, std::string_view collection, std::string_view schema);

}  // namespace exampled::storage
