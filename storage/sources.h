// Sources: what makes a repeated batch harmless and a lost one noticed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "proto/declarations.h"
#include "storage/sql.h"

namespace exampled::storage {

// One source's row, within one transaction. The strings given to Load must outlive it.
class Source {
 public:
  // A source that is not there yet stands at sequence 0.
  static StatusOr<Source> Load(Database& db, std::string_view collection, int64_t owner,
                               std::string_view name);

  // True for the next batch, false for a repeat, and an error for any other.
  StatusOr<bool> Admit(const wire::Source& batch) const;

  // Moves past a batch that Admit let in.
  Status Advance(Database& db, const wire::Source& batch, const wire::AppendCounts& counts,
                 int64_t age);
  Status Claim(Database& db, int64_t age, wire::SourceClaimed& result);

  void CopyCounts(wire::AppendCounts& to) const;

 private:
  Status Save(Database& db, int64_t age) const;

  std::string_view collection_;
  int64_t owner_ = 0;
  std::string_view name_;
  bool is_saved_ = false;
  bool anonymous_ = false;
  uint64_t lease_ = 0;
  uint64_t sequence_ = 0;
  std::string position_;
  uint64_t stored_ = 0;
  uint64_t duplicates_ = 0;
  uint64_t skipped_ = 0;
};

// Forgets anonymous sources, and claims that stored nothing, once they have been idle long enough.
Status DropIdleSources(Database& db, int64_t age);

// Anonymous ones stay, so that a running producer goes on into the collection's successor.
Status DropNamedSources(Database& db, std::string_view collection);

}  // namespace exampled::storage
