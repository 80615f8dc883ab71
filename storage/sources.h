// Sources: what makes a repeated batch harmless and a lost one noticed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "proto/declarations.h"
#include "storage/sql.h"

namespace exampled::storage {

struct SourceRow {
  bool is_saved = false;
  bool anonymous = false;
  uint64_t lease = 0;
  uint64_t sequence = 0;
  std::string position;
  uint64_t stored = 0;
  uint64_t duplicates = 0;
  uint64_t skipped = 0;
};

// The rows of the sources that have been busy, which spares each append a search. To be cleared
// when a transaction fails.
struct SourceCache {
  absl::flat_hash_map<std::string, SourceRow> rows;
};

// One source, for the length of one request. The strings given to Load must outlive it.
class Source {
 public:
  // A source that is not there yet stands at sequence 0.
  static StatusOr<Source> Load(Database& db, SourceCache& cache, std::string_view collection,
                               int64_t owner, std::string_view name);

  // True for the next batch, false for a repeat, and an error for any other.
  StatusOr<bool> Admit(const wire::Source& batch) const;

  // Moves past a batch that Admit let in.
  Status Advance(Database& db, const wire::Source& batch, const wire::AppendCounts& counts,
                 int64_t age);
  Status Claim(Database& db, int64_t age, wire::SourceClaimed& result);

  void CopyCounts(wire::AppendCounts& to) const;

 private:
  Status Save(Database& db, int64_t age);

  std::string_view collection_;
  int64_t owner_ = 0;
  std::string_view name_;
  // In the cache.
  SourceRow* row_ = nullptr;
};

// Forgets anonymous sources, and claims that stored nothing, once they have been idle long enough.
Status DropIdleSources(Database& db, SourceCache& cache, int64_t age);

// Anonymous ones stay, so that a running producer goes on into the collection's successor.
Status DropNamedSources(Database& db, SourceCache& cache, std::string_view collection);

}  // namespace exampled::storage
