#include "storage/sqlite/checked_blob.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr size_t kSizeOffset = 4;

StatusOr<uint32_t> ReadNumber(BlobReader& blob, size_t offset) {
  std::array<char, sizeof(uint32_t)> bytes;
  RETURN_IF_ERROR(blob.Read(offset, bytes.size(), bytes.data()));
  return Load<uint32_t>(bytes.data());
}

}  // namespace

std::string PackBlob(std::string_view bytes) {
  std::string row(PaddedSize(bytes.size()), 0);
  Put(Crc32c(bytes), row.data());
  Put(static_cast<uint32_t>(bytes.size()), &row[kSizeOffset]);
  return row.replace(kLocalBytes, bytes.size(), bytes);
}

StatusOr<size_t> PackedBlobSize(BlobReader& blob) { return ReadNumber(blob, kSizeOffset); }

StatusOr<std::string> UnpackBlob(BlobReader& blob, std::string_view what) {
  ASSIGN_OR_RETURN(const uint32_t checksum, ReadNumber(blob, 0));
  ASSIGN_OR_RETURN(const size_t size, PackedBlobSize(blob));
  std::string bytes(std::min(size, blob.size()), 0);
  RETURN_IF_ERROR(blob.Read(kLocalBytes, bytes.size(), bytes.data()));
  if (checksum == Crc32c(bytes)) return bytes;
  return DataLoss("the store is damaged: {} fails its checksum", what);
}

}  // namespace exampled::storage
