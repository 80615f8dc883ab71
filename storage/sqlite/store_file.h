// What happens between SQLite and the store's two files:
//
// - Pages of the database get a checksum on their way out, which is verified on their way in.
// - Neighbouring writes are joined, and so are a checkpoint's reads. SQLite makes a call for each
//   page.
// - After a sync has failed, every write does. The kernel may have dropped what it could not write,
//   so a later sync that succeeds would prove nothing.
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
  // `real` is open already, and outlives this. `database` is null, unless this is its log.
  StoreFile(sqlite3_file* real, StoreFile* database);

  int Read(std::span<char> to, int64_t offset);
  int Write(std::span<const char> bytes, int64_t offset);
  int Truncate(int64_t size);
  int Sync(int flags);
  int Size(long long& size);

  // As the bytes are in the file, damaged or not.
  int ReadUnchecked(std::span<char> to, int64_t offset);

  // Writes to the database may be held back only where a sync is sure to follow them: SQLite
  // counts the pages of an incomplete checkpoint as written without one.
  void set_sync_follows(bool follows) { sync_follows_ = follows; }
  // What to do about a page that fails its checksum.
  enum class OnDamage {
    kReport,
    kRepairBitFlip,  // If one bit is wrong; report it otherwise.
    kAccept,         // After mending it, if that is possible.
  };
  void set_on_damage(OnDamage on_damage) { on_damage_ = on_damage; }
  // See CheckedOverflow.
  void set_checks_overflow(bool checks) { checks_overflow_ = checks; }
  // To be read in place of the file's first page.
  void set_first_page(std::string page) { first_page_ = std::move(page); }

  // Called before the bytes from `begin` up to `end` are overwritten or cut off. It may read them.
  using BeforeChange = std::function<void(uint64_t begin, uint64_t end)>;
  void set_before_change(BeforeChange callback) { before_change_ = std::move(callback); }

  // May be called from any thread.
  bool sync_failed() const { return database_.sync_failed_; }

 private:
  bool ReadAhead(std::span<char> to, int64_t offset);
  bool is_log() const { return &database_ != this; }
  // Whether these bytes are a page of a store. Notes what the file's header says about that.
  bool IsPage(std::span<const char> bytes, int64_t offset);
  // Writes out what is held back, or its first `most` bytes. After an error nothing is held.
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
  OnDamage on_damage_ = OnDamage::kReport;
  bool checks_overflow_ = false;
  bool is_store_ = false;
  bool sync_follows_ = false;
  bool commit_follows_ = false;
  std::atomic<bool> sync_failed_ = false;
};

}  // namespace exampled::storage
