// Bytes in a row of their own, checksummed and erasable: a u32 CRC-32C, a u32 size, and after
// kLocalBytes the bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/sql.h"

namespace exampled::storage {

std::string Seal(std::string_view bytes);

// Each of the row that `blob` is on.
StatusOr<size_t> SealedSize(BlobReader& blob);
StatusOr<std::string> Unseal(BlobReader& blob, std::string_view what);

}  // namespace exampled::storage
