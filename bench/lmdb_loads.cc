// The loads that measure LMDB, which is a library and so runs in the reader's own process.
#include <lmdb.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>

#include "bench/load.h"

namespace exampled::bench {
namespace {

Status Check(int code) { return code == 0 ? OkStatus() : Internal("{}", mdb_strerror(code)); }

// A database whose keys are the records' numbers, with one open transaction.
struct Lmdb {
  Status Open(const Arguments& arguments, unsigned flags) {
    MDB_env* created = nullptr;
    RETURN_IF_ERROR(Check(mdb_env_create(&created)));
    environment.reset(created);
    const size_t bytes = 2 * arguments.Number("records") * (arguments.Number("size") + 100);
    RETURN_IF_ERROR(Check(mdb_env_set_mapsize(created, bytes + (1 << 20))));
    RETURN_IF_ERROR(Check(mdb_env_open(created, arguments.Text("folder").c_str(), flags, 0600)));
    RETURN_IF_ERROR(Check(mdb_txn_begin(created, nullptr, flags & MDB_RDONLY, &transaction)));
    return Check(mdb_dbi_open(transaction, nullptr, MDB_INTEGERKEY, &table));
  }

  std::unique_ptr<MDB_env, decltype(&mdb_env_close)> environment{nullptr, mdb_env_close};
  MDB_txn* transaction = nullptr;
  MDB_dbi table = 0;
};

StatusOr<Figures> Fill(const Arguments& arguments) {
  std::vector<std::string> examples = MakeExamples(arguments.Number("size"));
  const size_t records = arguments.Number("records");
  Lmdb db;
  RETURN_IF_ERROR(db.Open(arguments, MDB_NOSYNC));
  const Stopwatch watch;
  for (size_t number = 0; number < records; ++number) {
    MDB_val key{sizeof number, &number};
    MDB_val value{examples[number % kBatch].size(), examples[number % kBatch].data()};
    RETURN_IF_ERROR(Check(mdb_put(db.transaction, db.table, &key, &value, MDB_APPEND)));
  }
  RETURN_IF_ERROR(Check(mdb_txn_commit(db.transaction)));
  RETURN_IF_ERROR(Check(mdb_env_sync(db.environment.get(), 1)));
  return watch.Rate(arguments.Number("records"));
}

// Copies each record into a batch: with a cursor, or with `shuffle` by its key. It stops after
// `limit` records. The time to make the permutation is not counted.
StatusOr<Figures> Read(const Arguments& arguments) {
  const bool shuffle = arguments.Number("shuffle") != 0;
  std::vector<size_t> order(arguments.Number("records"));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(arguments.Number("shuffle")));
  order.resize(arguments.Number("limit", std::ssize(order)));
  const Stopwatch watch;
  Lmdb db;
  RETURN_IF_ERROR(db.Open(arguments, MDB_RDONLY | (shuffle ? MDB_NORDAHEAD : 0)));
  MDB_cursor* cursor = nullptr;
  RETURN_IF_ERROR(Check(mdb_cursor_open(db.transaction, db.table, &cursor)));
  std::string batch;
  for (size_t i = 0; i < order.size(); ++i) {
    MDB_val key{sizeof order[i], &order[i]};
    MDB_val value{};
    RETURN_IF_ERROR(Check(mdb_cursor_get(cursor, &key, &value, shuffle ? MDB_SET : MDB_NEXT)));
    batch.append(static_cast<const char*>(value.mv_data), value.mv_size);
    if ((i + 1) % kBatch != 0) continue;
    Touch(batch);
    batch.clear();
  }
  Figures figures = watch.Rate(std::ssize(order));
  mdb_cursor_close(cursor);
  mdb_txn_abort(db.transaction);
  return figures;
}

}  // namespace

Loads LmdbLoads() { return {{"lmdb-fill", Fill}, {"lmdb-read", Read}}; }

}  // namespace exampled::bench
