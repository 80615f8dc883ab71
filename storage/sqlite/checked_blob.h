// A checked blob holds bytes in a row of their own, with a checksum, and so that they can be erased
// without a trace. The row has a u32 CRC-32C, a u32 size, and, from kLocalBytes on, the bytes
// themselves. format.h explains why they start there.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/sqlite/sql.h"

namespace exampled::storage {

// Stores `bytes` as a row of a table that has only an id and data. `old_size` is the length of the
// data that the row has now, or 0 if there is no such row. The new bytes take the old ones' pages,
// so they need no room on a full disk unless they are longer.
Status SaveBlob(Database& db, const char* table, int64_t row, size_t old_size,
                std::string_view bytes);

// These read the row that `blob` is on. `what` names the blob in the error if it is damaged.
StatusOr<size_t> PackedBlobSize(BlobReader& blob);
StatusOr<std::string> UnpackBlob(BlobReader& blob, std::string_view what);
// Fails where UnpackBlob would, but holds only a part of the bytes at a time.
Status VerifyBlob(BlobReader& blob, std::string_view what);

}  // namespace exampled::storage
