// Bytes in a row of their own, checksummed and erasable: a u32 CRC-32C, a u32 size, and after
// kLocalBytes the bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/sqlite/sql.h"

namespace exampled::storage {

std::string PackBlob(std::string_view bytes);

// Each of the row that `blob` is on.
StatusOr<size_t> PackedBlobSize(BlobReader& blob);
StatusOr<std::string> UnpackBlob(BlobReader& blob, std::string_view what);

}  // namespace exampled::storage
