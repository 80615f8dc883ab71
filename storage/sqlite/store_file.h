// The layer between SQLite and the store's two files, which are the database and its write-ahead
// log (WAL). It adds three things:
//
// - Pages of the database get a checksum on their way out, which is verified on their way in. A
//   damaged overflow page is let through by default; see CheckedOverflow in sql.h.
// - Neighbouring writes are joined, and so are a checkpoint's reads. SQLite makes a call for each
//   page.
// - After a sync has failed, every write fails. The kernel may have dropped what it could not
//   write, so a later sync that succeeds would prove nothing.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

struct sqlite3_file;

namespace exampled::storage {

// One connection's handle on one file. Functions that return an int give SQLite's result codes.
class StoreFile {
 public:
  // `real` must be open, and must outlive this object. For a WAL, `database` is the file of its
  // database; otherwise it is null.
  StoreFile(sqlite3_file* real, StoreFile* database);

  int Read(std::span<char> to, int64_t offset);
  int Write(std::span<const char> bytes, int64_t offset);
  int Truncate(int64_t size);
  int Sync(int flags);
  int Size(long long& size);

  // Reads the bytes as they are in the file, without verifying any checksum.
  int ReadUnchecked(std::span<char> to, int64_t offset);

  // Writes to the database may be buffered only if a sync is sure to follow them. SQLite counts the
  // pages of an incomplete checkpoint as written without a sync.
  void set_sync_follows(bool follows) { sync_follows_ = follows; }
  // What to do about a page that fails its checksum.
  enum class OnDamage {
    kReport,
    kRepairBitFlip,  // Repair the page if one bit is wrong, and report it otherwise.
    kAccept,         // Repair the page if possible, and accept it in any case.
  };
  void set_on_damage(OnDamage on_damage) { on_damage_ = on_damage; }
  // See CheckedOverflow.
  void set_checks_overflow(bool checks) { checks_overflow_ = checks; }
  // Sets a page that is read in place of the file's first page.
  void set_first_page(std::string page) { first_page_ = std::move(page); }

  // A function that is called before the bytes from `begin` up to `end` are overwritten or
  // truncated. It may read them. Set it on the database's file.
  using BeforeChange = std::function<void(uint64_t begin, uint64_t end)>;
  void set_before_change(BeforeChange callback) { before_change_ = std::move(callback); }

  // Unless this is 0, emptying the WAL overwrites it with zeros and keeps up to this much of it, so
  // that no other program can take its disk space. Call it on the database's file.
  void set_kept_wal_bytes(int64_t bytes) { kept_wal_bytes_ = bytes; }

  // This may be called from any thread.
  bool sync_failed() const { return database_.sync_failed_; }

 private:
  // Empties a WAL of `size` bytes without freeing its first `kept_wal_bytes_`.
  int ZeroWal(int64_t size);
  bool ReadAhead(std::span<char> to, int64_t offset);
  bool is_wal() const { return &database_ != this; }
  // Returns whether these bytes are a whole page of a store's database. If they include the file's
  // header, it first notes whether that is a store's header.
  bool IsPage(std::span<const char> bytes, int64_t offset);
  // Writes out the buffered bytes, or the first `most` of them. An error empties the buffer.
  int Flush(size_t most = SIZE_MAX);

  sqlite3_file* real_;
  StoreFile& database_;
  std::string buffer_;
  int64_t buffer_offset_ = 0;
  std::string read_ahead_;
  int64_t read_ahead_offset_ = 0;
  int64_t read_until_ = 0;
  std::string first_page_;
  BeforeChange before_change_;
  int64_t kept_wal_bytes_ = 0;
  // In the WAL, every byte from here on is known to be zero.
  int64_t written_until_ = INT64_MAX;
  OnDamage on_damage_ = OnDamage::kReport;
  bool checks_overflow_ = false;
  bool is_store_ = false;
  bool sync_follows_ = false;
  bool commit_follows_ = false;
  std::atomic<bool> sync_failed_ = false;
};

}  // namespace exampled::storage
