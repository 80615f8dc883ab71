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

struct sqlite3;
struct sqlite3_blob;
struct sqlite3_stmt;

namespace exampled::storage {

class Database;
class StoreFile;

Status DiskFull();

// The error of every change, once a sync has failed. See store_file.h.
Status SyncFailed();

// Binds as TEXT, where a plain string binds as a BLOB.
struct Text {
  std::string_view value;
};

// One run of a statement. Strings that were bound must outlive it.
//
//   Rows row = db.Query("SELECT ...", id);
//   while (row.Next()) Use(row.Int(0));
//   RETURN_IF_ERROR(row.status());
class Rows {
 public:
  Rows(Rows&& other) noexcept;
  ~Rows();

  // False at the end and after an error.
  bool Next();
  const Status& status() const { return status_; }

  int64_t Int(int column) const;
  // Valid until the next call of Next().
  std::string_view Bytes(int column) const;
  bool IsNull(int column) const;

 private:
  friend class Database;
  class StoreFile;
  Rows(Database& db, const char* sql);
  void Bind(int index, std::integral auto value) { BindInt(index, static_cast<int64_t>(value)); }
  void Bind(int index, std::string_view blob);
  void Bind(int index, Text text);
  void BindInt(int index, int64_t value);

  Database& db_;
  sqlite3_stmt* statement_ = nullptr;
  Status status_;
};

// Reads parts of the `data` column of a table's rows, touching only the pages that hold them.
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

// A connection, for one thread at a time.
class Database {
 public:
  enum class Access { kRead, kWrite };

  static StatusOr<std::unique_ptr<Database>> Open(const std::string& path, Access access);
  Database(const Database&) = delete;
  ~Database();

  // `sql` is a string literal: the prepared statement is kept under its address.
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

  // The first column of the first row; `fallback` if there is none or it is NULL.
  template <typename... Args>
  StatusOr<int64_t> Number(int64_t fallback, const char* sql, const Args&... args) {
    Rows row = Query(sql, args...);
    if (row.Next() && !row.IsNull(0)) return row.Int(0);
    RETURN_IF_ERROR(row.status());
    return fallback;
  }

  Status RunScript(const std::string& sql);

  // Adds the rows of a query to the columns of the same names in a table of another database,
  // unless their keys are there.
  Status CopyRows(const std::string& select, Database& to, const std::string& table);

  // Reads the database's own file as it is, past SQLite's cache and log. A failure does not touch
  // the transaction, and leaves zeros where the file has ended.
  bool ReadFile(uint64_t offset, std::span<char> to);

  // Leaves the log and its index in place at the end, so that opening needs no room on the disk.
  void KeepLogFiles();
  // Keeps SQLite out of the last bytes of each page. Only for a new database.
  void ReservePageBytes(int bytes);
  StoreFile& file() { return *file_; }

  // Makes an error fail the current transaction, as SQLite's own do.
  Status FailOn(const Status& status);

  // Of the last statement.
  int64_t changes() const;
  int64_t inserted_row() const;

  // The length of the write-ahead log, as of the last commit or checkpoint.
  int wal_pages() const { return wal_pages_; }

  // Copies the log into the database so that it starts afresh, and optionally cuts its file to
  // nothing. False if a reader stayed in the way for a tenth of a second.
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
  int wal_pages_ = 0;
  bool in_transaction_ = false;
  // SQLite may roll a transaction back by itself after an error, and what ran next would then
  // commit alone. So the first error fails every statement until the transaction is over.
  Status failure_;
};

// Damage in an overflow page is let through, because records, states and schemas have checksums of
// their own: it costs one of them, which can still be deleted. Long values that have none, such as
// tokens, are read while one of these lives.
class CheckedOverflow {
 public:
  explicit CheckedOverflow(Database& db);
  CheckedOverflow(const CheckedOverflow&) = delete;
  ~CheckedOverflow();

 private:
  Database& db_;
};

// Rolls back unless it was committed. If it cannot begin, every statement in it fails.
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
