// A thin layer over SQLite. No other header knows of its statements or connections.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/status.h"
#include "storage/sqlite/totals.h"

struct sqlite3;
struct sqlite3_blob;
struct sqlite3_stmt;

namespace exampled::storage {

class Database;
class StoreFile;

// Returns the error for a write that finds no room on the disk.
Status DiskFull();

// Returns the error that every change gets once a sync has failed. See store_file.h.
Status SyncFailed();

// A string that binds as TEXT. A plain string binds as a BLOB.
struct Text {
  std::string_view value;
};

// The rows from one run of a statement. Strings that were bound must outlive this object.
//
//   Rows row = db.Query("SELECT ...", id);
//   while (row.Next()) Use(row.Int(0));
//   RETURN_IF_ERROR(row.status());
class Rows {
 public:
  Rows(Rows&& other) noexcept;
  ~Rows();

  // Moves to the next row. Returns false at the end and after an error.
  bool Next();
  const Status& status() const { return status_; }

  int64_t Int(int column) const;
  // The result is valid until the next call of Next().
  std::string_view Bytes(int column) const;
  bool IsNull(int column) const;

 private:
  friend class Database;
  Rows(Database& db, const char* sql);
  void Bind(int index, std::integral auto value) { BindInt(index, static_cast<int64_t>(value)); }
  void Bind(int index, std::string_view blob);
  void Bind(int index, Text text);
  void BindInt(int index, int64_t value);

  Database& db_;
  sqlite3_stmt* statement_ = nullptr;
  Status status_;
};

// A reader for parts of the `data` column of a table's rows. It touches only the pages that hold
// those parts.
class BlobReader {
 public:
  BlobReader(Database& db, const char* table) : db_(db), table_(table) {}
  BlobReader(const BlobReader&) = delete;
  ~BlobReader();

  Status Seek(int64_t row);
  size_t size() const;
  Status Read(size_t offset, size_t size, char* to);

 private:
  Database& db_;
  const char* table_;
  sqlite3_blob* blob_ = nullptr;
};

// A connection to an SQLite database. Only one thread at a time may use it.
class Database {
 public:
  enum class Access { kRead, kWrite };

  static StatusOr<std::unique_ptr<Database>> Open(const std::string& path, Access access);
  Database(const Database&) = delete;
  ~Database();

  // `sql` must be a string literal, because the prepared statement is cached under its address.
  template <typename... Args>
  Rows Query(const char* sql, const Args&... args) {
    Rows rows(*this, sql);
    [[maybe_unused]] int index = 0;
    (rows.Bind(++index, args), ...);
    return rows;
  }

  template <typename... Args>
  Status Run(const char* sql, const Args&... args) {
    Rows rows = Query(sql, args...);
    while (rows.Next()) {
    }
    return rows.status();
  }

  // Returns the first column of the first row, or `fallback` if there is no row or it is NULL.
  template <typename... Args>
  StatusOr<int64_t> Number(int64_t fallback, const char* sql, const Args&... args) {
    Rows row = Query(sql, args...);
    if (row.Next() && !row.IsNull(0)) return row.Int(0);
    RETURN_IF_ERROR(row.status());
    return fallback;
  }

  Status RunScript(const std::string& sql);

  // Overwrites part of the `data` column of a row, without holding the whole value in memory.
  Status WriteBlob(const char* table, int64_t row, size_t offset, std::string_view bytes);

  // Inserts the rows of a query into `table` of the database `to`, matching columns by name. It
  // skips rows whose keys are already there.
  Status CopyRows(const std::string& select, Database& to, const std::string& table);

  // Reads the database file as it is, bypassing SQLite's cache and the write-ahead log (WAL). A
  // failure does not affect the transaction. Bytes past the end of the file are left as zeros.
  bool ReadFile(uint64_t offset, std::span<char> to);

  // Keeps the WAL and its -shm file when the connection closes, so that opening the database again
  // needs no room on the disk.
  void KeepWalFiles();
  // Keeps SQLite out of the last bytes of each page. It works only on a new database.
  void ReservePageBytes(int bytes);
  StoreFile& file() { return *file_; }

  // Makes an error fail the current transaction, as SQLite's own errors do. Returns `status`.
  Status FailOn(const Status& status);

  // These return the number of rows that the last statement changed, and the last inserted rowid.
  int64_t changes() const;
  int64_t inserted_row() const;

  // Returns how the current transaction has changed the store's totals. Whoever saves a collection
  // adds to it.
  Totals& added() { return added_; }

  // Returns the number of pages in the WAL, as of the last commit or checkpoint.
  int wal_pages() const { return wal_pages_; }

  // Copies the WAL into the database so that the WAL starts afresh, and empties its file if
  // `truncate` is set. Returns false if a reader blocked it for a tenth of a second.
  StatusOr<bool> Checkpoint(bool truncate);

 private:
  friend class BlobReader;
  friend class Rows;
  friend class Transaction;

  explicit Database(sqlite3* db) : db_(db) {}
  Status Check(int code);

  sqlite3* db_;
  StoreFile* file_ = nullptr;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
  Totals added_;
  int wal_pages_ = 0;
  bool in_transaction_ = false;
  // SQLite may roll a transaction back by itself after an error, and what ran next would then
  // commit alone. So the first error fails every statement until the transaction is over.
  Status failure_;
};

// A scope in which the checksums of overflow pages are enforced.
//
// Normally a damaged overflow page is let through, because records, states and schemas have
// checksums of their own. The damage then costs only one of them, which can still be deleted. Long
// values that have no checksum, such as tokens, must be read within this scope.
class CheckedOverflow {
 public:
  explicit CheckedOverflow(Database& db);
  CheckedOverflow(const CheckedOverflow&) = delete;
  ~CheckedOverflow();

 private:
  Database& db_;
};

// A scoped transaction, which rolls back unless it was committed. If it cannot begin, every
// statement in it fails.
class Transaction {
 public:
  Transaction(Database& db, Database::Access access);
  Transaction(const Transaction&) = delete;
  ~Transaction();

  Status Commit();

 private:
  Database& db_;
};

}  // namespace exampled::storage
