#include "storage/sqlite/checked_blob.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/crc32c.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr size_t kSizeOffset = 4;

StatusOr<uint32_t> ReadNumber(BlobReader& blob, size_t offset) {
  std::array<char, sizeof(uint32_t)> bytes;
  RETURN_IF_ERROR(blob.Read(offset, bytes.size(), bytes.data()));
  return Load<uint32_t>(bytes.data());
}

Status CompareChecksum(BlobReader& blob, uint32_t computed, std::string_view what) {
  ASSIGN_OR_RETURN(const uint32_t stored, ReadNumber(blob, 0));
  if (stored == computed) return OkStatus();
  return DataLoss("the store is damaged: {} fails its checksum", what);
}

}  // namespace

Status SaveBlob(Database& db, const char* table, int64_t row, size_t old_size,
                std::string_view bytes) {
  const size_t size = PaddedSize(bytes.size());
  if (size == old_size) {
    const size_t end = kLocalBytes + bytes.size();
    RETURN_IF_ERROR(db.WriteBlob(table, row, end, std::string(size - end, 0)));
  } else {
    RETURN_IF_ERROR(db.RunScript(
        fmt::format("DELETE FROM {0} WHERE id = {1}; INSERT INTO {0} VALUES ({1}, zeroblob({2}))",
                    table, row, size)));
  }
  std::string header;
  AppendFixed(Crc32c(bytes), header);
  AppendFixed(static_cast<uint32_t>(bytes.size()), header);
  RETURN_IF_ERROR(db.WriteBlob(table, row, 0, header));
  return db.WriteBlob(table, row, kLocalBytes, bytes);
}

StatusOr<size_t> PackedBlobSize(BlobReader& blob) { return ReadNumber(blob, kSizeOffset); }

StatusOr<std::string> UnpackBlob(BlobReader& blob, std::string_view what) {
  ASSIGN_OR_RETURN(const size_t size, PackedBlobSize(blob));
  std::string bytes(std::min(size, blob.size()), 0);
  RETURN_IF_ERROR(blob.Read(kLocalBytes, bytes.size(), bytes.data()));
  RETURN_IF_ERROR(CompareChecksum(blob, Crc32c(bytes), what));
  return bytes;
}

Status VerifyBlob(BlobReader& blob, std::string_view what) {
  ASSIGN_OR_RETURN(const size_t size, PackedBlobSize(blob));
  uint32_t checksum = 0;
  std::string part;
  for (size_t done = 0; done < size; done += part.size()) {
    part.resize(std::min(size - done, 8 * kOverflowBytes));
    RETURN_IF_ERROR(blob.Read(kLocalBytes + done, part.size(), part.data()));
    checksum = Crc32c(part, checksum);
  }
  return CompareChecksum(blob, checksum, what);
}

}  // namespace exampled::storage
