// The storage of collections' schemas, which this layer treats as opaque bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/sqlite/sql.h"

namespace exampled::storage {

// These return 0 and an empty string if the collection has no schema. A schema gets a new id each
// time that it is saved.
StatusOr<uint64_t> LoadSchemaId(Database& db, std::string_view collection);
StatusOr<std::string> LoadSchema(Database& db, std::string_view collection);

// An empty `schema` deletes the collection's schema.
Status SaveSchema(Database& db, std::string_view collection, std::string_view schema);

}  // namespace exampled::storage
