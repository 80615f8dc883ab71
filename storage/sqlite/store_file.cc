#include "storage/sqlite/store_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include <sqlite3.h>

#include "base/bytes.h"
#include "storage/sqlite/file_pages.h"
#include "storage/sqlite/format.h"
#include "storage/sqlite/page_checksum.h"
#include "storage/sqlite/wal_check.h"

namespace exampled::storage {
namespace {

// Joined writes end at multiples of this, which lets the kernel cache them in large pieces.
// SQLite's own file layer takes less than 128 KiB at once.
constexpr int64_t kJoinBytes = 64 << 10;
constexpr size_t kReadAheadFrames = 15;

// Where the database's header keeps these.
constexpr size_t kReservedBytesOffset = 20;
constexpr size_t kApplicationIdOffset = 68;

}  // namespace

StoreFile::StoreFile(sqlite3_file* real, StoreFile* database)
    : real_(real), database_(database != nullptr ? *database : *this) {}

bool StoreFile::IsPage(std::span<const char> bytes, int64_t offset) {
  if (is_wal()) return false;
  // Either sign is enough, so that one flipped bit cannot turn the checksums off.
  if (offset == 0 && bytes.size() >= kApplicationIdOffset + sizeof(uint32_t)) {
    is_store_ |= bytes[kReservedBytesOffset] == kPageBytes - kUsableBytes ||
                 LoadBigEndian32(&bytes[kApplicationIdOffset]) == kApplicationId;
  }
  return is_store_ && bytes.size() == kPageBytes && offset % kPageBytes == 0;
}

int StoreFile::ReadUnchecked(std::span<char> to, int64_t offset) {
  // Buffered writes must be flushed first, but only if they overlap the bytes to be read.
  if (offset < buffer_offset_ + std::ssize(buffer_) && buffer_offset_ < offset + std::ssize(to)) {
    if (const int code = Flush(); code != SQLITE_OK) return code;
  }
  return real_->pMethods->xRead(real_, to.data(), static_cast<int>(to.size()), offset);
}

// Serves a checkpoint's read of the WAL from a read-ahead buffer, or returns false. A checkpoint
// asks for pages by rising number, which for new records is also how they lie in the WAL.
bool StoreFile::ReadAhead(std::span<char> to, int64_t offset) {
  const int64_t end = offset + std::ssize(to);
  const bool is_next = offset == std::exchange(read_until_, end) + int64_t{kWalFrameHeaderBytes};
  if (offset < read_ahead_offset_ || end > read_ahead_offset_ + std::ssize(read_ahead_)) {
    if (!is_next) return false;
    read_ahead_.resize(kReadAheadFrames * (kWalFrameHeaderBytes + kPageBytes));
    read_ahead_offset_ = offset;
    if (ReadUnchecked(read_ahead_, offset) != SQLITE_OK) read_ahead_.clear();
  }
  return !read_ahead_.empty() &&
         read_ahead_.copy(to.data(), to.size(), offset - read_ahead_offset_) == to.size();
}

int StoreFile::Read(std::span<char> to, int64_t offset) {
  // From version 3.45 on, SQLite reads parts of overflow pages straight from the file. Only a whole
  // page can be verified. The first page is no overflow page.
  const size_t within = offset % kPageBytes;
  if (is_store_ && offset >= int64_t{kPageBytes} && to.size() < kPageBytes &&
      within + to.size() <= kPageBytes) {
    std::array<char, kPageBytes> page;
    const int code = Read(page, offset - static_cast<int64_t>(within));
    std::copy_n(&page[within], to.size(), to.data());
    // SQLite accepts zeros for the missing end of a whole page, and records have their own
    // checksums.
    return code == SQLITE_IOERR_SHORT_READ ? SQLITE_OK : code;
  }
  int code = SQLITE_OK;
  if (offset + to.size() <= first_page_.size()) {
    first_page_.copy(to.data(), to.size(), offset);
  } else if (!is_wal() || !database_.sync_follows_ || !ReadAhead(to, offset)) {
    code = ReadUnchecked(to, offset);
  }
  if (!IsPage(to, offset)) return code;
  // SQLite would go on with the zeros that stand for the missing part of a page.
  if (code == SQLITE_IOERR_SHORT_READ && to[0] != 0) return SQLITE_IOERR_DATA;
  if (code != SQLITE_OK) return code;
  if (on_damage_ != OnDamage::kReport) RepairBitFlip(to, offset);
  const bool excused =
      on_damage_ == OnDamage::kAccept || (!checks_overflow_ && IsOverflow({to.data(), to.size()}));
  return VerifyAndClearChecksum(to, offset) || excused ? SQLITE_OK : SQLITE_IOERR_DATA;
}

int StoreFile::Write(std::span<const char> bytes, int64_t offset) {
  if (sync_failed()) return SQLITE_IOERR_FSYNC;
  if (before_change_) before_change_(offset, offset + bytes.size());
  written_until_ = std::max<int64_t>(written_until_, offset + std::ssize(bytes));
  read_ahead_.clear();
  if (offset != buffer_offset_ + std::ssize(buffer_)) {
    if (const int code = Flush(); code != SQLITE_OK) return code;
    buffer_offset_ = offset;
  }
  buffer_.append(bytes.data(), bytes.size());
  if (IsPage(bytes, offset)) SetPageChecksum(std::span(buffer_).last(kPageBytes), offset);

  // Readers are shown a commit as soon as its last page has been written.
  const bool is_commit =
      std::exchange(commit_follows_, is_wal() && bytes.size() == kWalFrameHeaderBytes &&
                                         Load<uint32_t>(&bytes[kFrameCommitOffset]) != 0);
  if (is_wal() ? is_commit : !sync_follows_) return Flush();
  const int64_t to_boundary = kJoinBytes - buffer_offset_ % kJoinBytes;
  return std::ssize(buffer_) >= to_boundary ? Flush(to_boundary) : SQLITE_OK;
}

int StoreFile::Flush(size_t most) {
  const size_t size = std::min(most, buffer_.size());
  if (size == 0) return SQLITE_OK;
  const int code =
      real_->pMethods->xWrite(real_, buffer_.data(), static_cast<int>(size), buffer_offset_);
  buffer_offset_ += static_cast<int64_t>(size);
  buffer_.erase(0, code == SQLITE_OK ? size : buffer_.size());
  return code;
}

int StoreFile::Truncate(int64_t size) {
  if (sync_failed()) return SQLITE_IOERR_FSYNC;
  long long old_size = 0;
  if (const int code = Size(old_size); code != SQLITE_OK) return code;
  if (is_wal() && size == 0 && database_.kept_wal_bytes_ != 0) return ZeroWal(old_size);
  // Truncating to the same size would free the space that DiskSpace has allocated past the end.
  if (!is_wal() && size == old_size) return SQLITE_OK;
  if (before_change_) before_change_(size, UINT64_MAX);
  const int code = real_->pMethods->xTruncate(real_, size);
  // The WAL is truncated to get rid of erased records, which a power cut must not bring back.
  return code == SQLITE_OK && is_wal() && size == 0 ? Sync(SQLITE_SYNC_NORMAL) : code;
}

int StoreFile::ZeroWal(int64_t size) {
  constexpr int64_t kHeaderBytes = 32;
  const int64_t kept = database_.kept_wal_bytes_;
  const int64_t end = std::min({size, kept, written_until_});
  if (end == 0) return SQLITE_OK;
  const std::string zeros(kJoinBytes, 0);
  const auto write_zeros = [&](int64_t offset, int64_t bytes) {
    return real_->pMethods->xWrite(real_, zeros.data(), static_cast<int>(bytes), offset);
  };
  // The header must be gone first. Otherwise a power cut could leave the WAL's first commits valid
  // without its last, and replaying those would damage the database.
  int code = write_zeros(0, std::min(kHeaderBytes, end));
  if (code == SQLITE_OK) code = Sync(SQLITE_SYNC_NORMAL);
  if (code == SQLITE_OK && size > kept) code = real_->pMethods->xTruncate(real_, kept);
  for (int64_t offset = 0; offset < end && code == SQLITE_OK; offset += kJoinBytes)
    code = write_zeros(offset, std::min(kJoinBytes, end - offset));
  if (code == SQLITE_OK) code = Sync(SQLITE_SYNC_NORMAL);
  if (code == SQLITE_OK) written_until_ = 0;
  return code;
}

int StoreFile::Sync(int flags) {
  if (sync_failed()) return SQLITE_IOERR_FSYNC;
  if (const int code = Flush(); code != SQLITE_OK) return code;
  const int code = real_->pMethods->xSync(real_, flags);
  database_.sync_failed_ = code != SQLITE_OK;
  return code;
}

int StoreFile::Size(long long& size) {
  if (const int code = Flush(); code != SQLITE_OK) return code;
  return real_->pMethods->xFileSize(real_, &size);
}

}  // namespace exampled::storage
