#include "storage/sqlite/sql.h"

#include <cerrno>
#include <chrono>
#include <system_error>
#include <thread>

#include <sqlite3.h>

#include "base/text.h"
#include "storage/sqlite/library.h"
#include "storage/sqlite/vfs.h"

namespace exampled::storage {
namespace {

using namespace std::chrono_literals;

// Readers' transactions last about a millisecond, which is SQLite's own shortest wait.
constexpr auto kBusyPause = 100us;
constexpr auto kCheckpointTimeout = 100ms;
constexpr auto kLockTimeout = 5s;

template <int kAttempts>
int WaitWhileBusy(void* file, int attempt) {
  if (attempt < kAttempts) {
    std::this_thread::sleep_for(kBusyPause);
    return 1;
  }
  // A checkpoint that gives up waiting for a reader still copies the pages that it can, but does
  // not sync them.
  static_cast<StoreFile*>(file)->set_sync_follows(false);
  return 0;
}

Status ToStatus(sqlite3* db, int code) {
  // SQLite does not note the cause of a failed commit, but it is still in errno.
  const int error = sqlite3_system_errno(db) != 0 ? sqlite3_system_errno(db) : errno;
  const std::string detail = Printable(sqlite3_errmsg(db));
  const int kind = code & 0xff;
  const bool system = kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN;
  if (code == SQLITE_IOERR_FSYNC || code == SQLITE_IOERR_DIR_FSYNC) return SyncFailed();
  if (code == SQLITE_IOERR_DATA)
    return DataLoss(
        "the store is damaged: a page fails its checksum, as it also does if another program has "
        "written to it");
  if (kind == SQLITE_FULL || (system && (error == ENOSPC || error == EDQUOT || error == EFBIG))) {
    return DiskFull();
  }
  if (kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB) {
    return DataLoss("the store is damaged: {}", detail);
  }
  if (kind == SQLITE_BUSY) return Unavailable("another program has locked the store");
  if (system) {
    return Internal("cannot use the store: {} ({})", detail,
                    std::generic_category().message(error));
  }
  return Internal("cannot use the store: {}", detail);
}

// A null pointer would bind NULL.
const char* DataOf(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

Status DiskFull() {
  return ResourceExhausted("the store's disk is full; free some space and try again");
}

Status SyncFailed() {
  return Unavailable(
      "the store's disk has failed to sync, so nothing more is written to it; check the disk, "
      "then restart exampled");
}

Rows::Rows(Database& db, const char* sql) : db_(db), status_(db.failure_) {
  if (!status_.ok()) return;
  sqlite3_stmt*& kept = db.statements_[sql];
  if (kept == nullptr) {
    status_ =
        db.Check(sqlite3_prepare_v3(db.db_, sql, -1, SQLITE_PREPARE_PERSISTENT, &kept, nullptr));
  }
  statement_ = kept;
}

Rows::Rows(Rows&& other) noexcept
    : db_(other.db_),
      statement_(std::exchange(other.statement_, nullptr)),
      status_(std::move(other.status_)) {}

Rows::~Rows() { sqlite3_reset(statement_); }

bool Rows::Next() {
  if (status_.ok()) status_ = db_.failure_;
  if (!status_.ok()) return false;
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) status_ = db_.Check(code);
  return code == SQLITE_ROW;
}

int64_t Rows::Int(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Rows::Bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

bool Rows::IsNull(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

void Rows::BindInt(int index, int64_t value) {
  if (status_.ok()) status_ = db_.Check(sqlite3_bind_int64(statement_, index, value));
}

void Rows::Bind(int index, std::string_view blob) {
  if (!status_.ok()) return;
  status_ = db_.Check(sqlite3_bind_blob64(statement_, index, DataOf(blob), blob.size(), nullptr));
}

void Rows::Bind(int index, Text text) {
  if (!status_.ok()) return;
  status_ = db_.Check(sqlite3_bind_text64(statement_, index, DataOf(text.value), text.value.size(),
                                          nullptr, SQLITE_UTF8));
}

BlobReader::~BlobReader() { sqlite3_blob_close(blob_); }

Status BlobReader::Seek(int64_t row) {
  RETURN_IF_ERROR(db_.failure_);
  const int code = blob_ != nullptr
                       ? sqlite3_blob_reopen(blob_, row)
                       : sqlite3_blob_open(db_.db_, "main", table_, "data", row, 0, &blob_);
  // Callers seek only rows that they have just found, so a plain SQLITE_ERROR means that the row is
  // damaged.
  Status status = db_.Check(code == SQLITE_ERROR ? SQLITE_CORRUPT : code);
  if (!status.ok()) sqlite3_blob_close(std::exchange(blob_, nullptr));
  return status;
}

size_t BlobReader::size() const { return sqlite3_blob_bytes(blob_); }

Status BlobReader::Read(size_t offset, size_t size, char* to) {
  if (offset + size > this->size()) return DataLoss("the store is damaged: a row is cut short");
  return db_.Check(sqlite3_blob_read(blob_, to, static_cast<int>(size), static_cast<int>(offset)));
}

StatusOr<std::unique_ptr<Database>> Database::Open(const std::string& path, Access access) {
  // Counting allocations would take a global lock for each one.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  RETURN_IF_ERROR(CheckSqliteLibrary(LoadedSqliteLibrary()));
  const int mode =
      access == Access::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &handle,
                                   mode | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE, StoreVfs());
  std::unique_ptr<Database> db(new Database(handle));
  RETURN_IF_ERROR(db->Check(code));
  db->file_ = &DatabaseFile(handle);
  sqlite3_busy_handler(handle, WaitWhileBusy<kLockTimeout / kBusyPause>, db->file_);
  // Setting this hook also turns off SQLite's automatic checkpoints, which would delay the commit
  // that triggers them.
  const auto on_commit = [](void* self, sqlite3* /*db*/, const char* /*name*/, int pages) {
    static_cast<Database*>(self)->wal_pages_ = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(handle, on_commit, db.get());
  return db;
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(db_);
}

Status Database::RunScript(const std::string& sql) {
  RETURN_IF_ERROR(failure_);
  return Check(sqlite3_exec(db_, sql.c_str(), nullptr, nullptr, nullptr));
}

Status Database::WriteBlob(const char* table, int64_t row, size_t offset, std::string_view bytes) {
  RETURN_IF_ERROR(failure_);
  sqlite3_blob* blob = nullptr;
  RETURN_IF_ERROR(Check(sqlite3_blob_open(db_, "main", table, "data", row, 1, &blob)));
  Status status = Check(sqlite3_blob_write(blob, DataOf(bytes), static_cast<int>(bytes.size()),
                                           static_cast<int>(offset)));
  status.Update(Check(sqlite3_blob_close(blob)));
  return status;
}

Status Database::CopyRows(const std::string& select, Database& to, const std::string& table) {
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
  sqlite3_stmt* prepared = nullptr;
  RETURN_IF_ERROR(Check(sqlite3_prepare_v2(db_, select.c_str(), -1, &prepared, nullptr)));
  const Statement rows(prepared, sqlite3_finalize);
  const int columns = sqlite3_column_count(rows.get());
  std::string names;
  std::string values;
  for (int i = 0; i < columns; ++i) {
    names += fmt::format("{}{}", i == 0 ? "" : ", ", sqlite3_column_name(rows.get(), i));
    values += i == 0 ? "?" : ", ?";
  }
  const std::string sql =
      fmt::format("INSERT OR IGNORE INTO {} ({}) VALUES ({})", table, names, values);
  RETURN_IF_ERROR(to.Check(sqlite3_prepare_v2(to.db_, sql.c_str(), -1, &prepared, nullptr)));
  const Statement insert(prepared, sqlite3_finalize);
  while (sqlite3_step(rows.get()) == SQLITE_ROW) {
    for (int i = 0; i < columns; ++i)
      sqlite3_bind_value(insert.get(), i + 1, sqlite3_column_value(rows.get(), i));
    sqlite3_step(insert.get());
    RETURN_IF_ERROR(to.Check(sqlite3_reset(insert.get())));
  }
  return Check(sqlite3_reset(rows.get()));
}

bool Database::ReadFile(uint64_t offset, std::span<char> to) {
  return file_->ReadUnchecked(to, static_cast<int64_t>(offset)) == SQLITE_OK;
}

void Database::KeepWalFiles() {
  int keep = 1;
  sqlite3_file_control(db_, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
}

void Database::ReservePageBytes(int bytes) {
  sqlite3_file_control(db_, "main", SQLITE_FCNTL_RESERVE_BYTES, &bytes);
}

Status Database::FailOn(const Status& status) {
  if (in_transaction_) failure_.Update(status);
  return status;
}

int64_t Database::changes() const { return sqlite3_changes(db_); }

int64_t Database::inserted_row() const { return sqlite3_last_insert_rowid(db_); }

StatusOr<bool> Database::Checkpoint(bool truncate) {
  const int mode = truncate ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART;
  sqlite3_busy_handler(db_, WaitWhileBusy<kCheckpointTimeout / kBusyPause>, file_);
  file_->set_sync_follows(true);
  const int code = sqlite3_wal_checkpoint_v2(db_, nullptr, mode, nullptr, nullptr);
  file_->set_sync_follows(false);
  sqlite3_busy_handler(db_, WaitWhileBusy<kLockTimeout / kBusyPause>, file_);
  if ((code & 0xff) == SQLITE_BUSY) return false;
  RETURN_IF_ERROR(Check(code));
  wal_pages_ = 0;
  return true;
}

Status Database::Check(int code) {
  return code == SQLITE_OK ? OkStatus() : FailOn(ToStatus(db_, code));
}

CheckedOverflow::CheckedOverflow(Database& db) : db_(db) { db.file().set_checks_overflow(true); }

CheckedOverflow::~CheckedOverflow() { db_.file().set_checks_overflow(false); }

Transaction::Transaction(Database& db, Database::Access access) : db_(db) {
  db.in_transaction_ = true;
  db.added_ = {};
  db.Run(access == Database::Access::kRead ? "BEGIN" : "BEGIN IMMEDIATE").IgnoreError();
}

Transaction::~Transaction() {
  db_.in_transaction_ = false;
  db_.failure_ = OkStatus();
  if (sqlite3_get_autocommit(db_.db_) == 0) db_.Run("ROLLBACK").IgnoreError();
}

Status Transaction::Commit() { return db_.Run("COMMIT"); }

}  // namespace exampled::storage
