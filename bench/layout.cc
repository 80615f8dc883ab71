// Compares ways of laying records out in SQLite rows: a row for each record, or padded chunks,
// at several page sizes. It uses bare SQLite, so that only the layout differs.
//
// Usage: bench_layout SCRATCH_DIR

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <string>

#include <fmt/format.h>
#include <sqlite3.h>

namespace {

constexpr int64_t kPayloadBytes = 64 << 20;
constexpr int kCommitBytes = 1 << 20;
constexpr int kChunkBytes = 48000;
constexpr int kRandomReads = 30'000;

struct Layout {
  bool chunked;
  int page;
};

// A table of equal-sized records in one layout.
class Table {
 public:
  Table(std::string path, Layout layout, int record_bytes)
      : path_(std::move(path)), record_bytes_(record_bytes), row_bytes_(record_bytes) {
    if (layout.chunked) {
      // The file format keeps `local` bytes of a row in its B-tree page; records start after them.
      const int local = (layout.page - 12) * 32 / 255 - 23;
      const int overflow = layout.page - 4;
      const int least = (kChunkBytes + record_bytes - 1) / record_bytes;
      const int pages = (least * record_bytes + 5 + overflow - 1) / overflow;
      per_row_ = std::min(local / 2, (pages * overflow - 5) / record_bytes);
      padding_ = local;
      row_bytes_ = local - 5 + (per_row_ * record_bytes + 5 + overflow - 1) / overflow * overflow;
    }
    Check(sqlite3_open_v2(path_.c_str(), &db_,
                          SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                          nullptr));
    Run(fmt::format(
        "PRAGMA page_size={}; PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL;"
        "PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA wal_autocheckpoint={};"
        "CREATE TABLE t(id INTEGER PRIMARY KEY, data BLOB)",
        layout.page, (8 << 20) / layout.page));
  }
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table() {
    sqlite3_close_v2(db_);
    std::filesystem::remove(path_);
  }

  // Stores at least `records` and returns how many.
  int64_t Fill(int64_t records) {
    sqlite3_stmt* insert = Prepare("INSERT INTO t VALUES(?, ?)");
    std::string row(row_bytes_, 'x');
    const int rows_per_commit = std::max(1, kCommitBytes / (per_row_ * record_bytes_));
    for (; rows_ * per_row_ < records; ++rows_) {
      if (rows_ % rows_per_commit == 0) Run(rows_ == 0 ? "BEGIN" : "COMMIT; BEGIN");
      sqlite3_bind_int64(insert, 1, rows_);
      sqlite3_bind_blob(insert, 2, row.data(), row_bytes_, SQLITE_STATIC);
      sqlite3_step(insert);
      Check(sqlite3_reset(insert));
    }
    sqlite3_finalize(insert);
    Run("COMMIT; PRAGMA wal_checkpoint(TRUNCATE)");
    return rows_ * per_row_;
  }

  int64_t Scan() {
    sqlite3_stmt* select = Prepare("SELECT data FROM t");
    int64_t records = 0;
    while (sqlite3_step(select) == SQLITE_ROW && sqlite3_column_blob(select, 0) != nullptr) {
      records += per_row_;
    }
    Check(sqlite3_finalize(select));
    return records;
  }

  int64_t ReadAtRandom() {
    std::mt19937_64 random(1);
    std::string record(record_bytes_, 0);
    sqlite3_blob* blob = nullptr;
    Check(sqlite3_blob_open(db_, "main", "t", "data", 0, 0, &blob));
    for (int i = 0; i < kRandomReads; ++i) {
      Check(sqlite3_blob_reopen(blob, static_cast<int64_t>(random() % rows_)));
      const int offset = padding_ + static_cast<int>(random() % per_row_) * record_bytes_;
      Check(sqlite3_blob_read(blob, record.data(), record_bytes_, offset));
    }
    sqlite3_blob_close(blob);
    return kRandomReads;
  }

  size_t FileBytes() const { return std::filesystem::file_size(path_); }

 private:
  void Check(int code) {
    if (code == SQLITE_OK) return;
    fmt::print(stderr, "layout: {}: {}\n", path_, sqlite3_errmsg(db_));
    std::_Exit(1);
  }
  void Run(const std::string& sql) {
    Check(sqlite3_exec(db_, sql.c_str(), nullptr, nullptr, nullptr));
  }
  sqlite3_stmt* Prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    Check(sqlite3_prepare_v2(db_, sql, -1, &statement, nullptr));
    return statement;
  }

  std::string path_;
  sqlite3* db_ = nullptr;
  int record_bytes_;
  int row_bytes_;
  int per_row_ = 1;
  int padding_ = 0;
  int64_t rows_ = 0;
};

// Runs `work`, which returns its number of records. Returns its rate in thousands a second.
template <typename Work>
double Rate(Work work) {
  const auto start = std::chrono::steady_clock::now();
  const auto records = static_cast<double>(work());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return records / elapsed.count() / 1000;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    fmt::print(stderr, "usage: bench_layout SCRATCH_DIR\n");
    return 2;
  }
  const std::string path = std::string(argv[1]) + "/layout.db";
  fmt::print("layout page   record  append k/s  scan k/s  random k/s  size\n");
  for (const int bytes : {100, 1000, 2100, 9000, 17000, 33000, 51200}) {
    for (const Layout layout :
         {Layout{false, 4096}, Layout{true, 4096}, Layout{true, 8192}, Layout{true, 16384}}) {
      Table table(path, layout, bytes);
      int64_t records = 0;
      const double append = Rate([&] { return records = table.Fill(kPayloadBytes / bytes); });
      const double size =
          static_cast<double>(table.FileBytes()) / static_cast<double>(records * bytes);
      const double scan = Rate([&] { return table.Scan(); });
      const double random = Rate([&] { return table.ReadAtRandom(); });
      fmt::print("{:6} {:5} {:7} {:11.1f} {:9.0f} {:11.0f} {:5.2f}\n",
                 layout.chunked ? "chunks" : "rows", layout.page, bytes, append, scan, random,
                 size);
    }
  }
  return 0;
}
