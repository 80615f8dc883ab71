// A collection's tail is one page that holds its newest small appends.
//
// Stored in the usual way, a record changes a page in each of half a dozen tables. So small appends
// put everything into the tail: their records, tokens and arrival times, and their sources. The
// collection's row does not count them, and loading the collection adds them. Once the tail is full
// it is sealed: what it holds moves to the tables, and its page is used again.
//
// A tail's row has kLocalBytes of zeros, so that changing it leaves the B-tree alone. Then come a
// u32 CRC-32C that is seeded with the row's id, a u16 size, that many bytes, and zeros. The bytes
// are the first position, the records and the sources, as varints and strings. An empty tail has
// none.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "storage/collection/age_clock.h"
#include "storage/collection/source_row.h"

namespace exampled::storage {

// A copy of a tail. Changes are stored only by SaveTail, and only if `changed` is set.
struct Tail {
  // This bounds the work of loading a tail, and the positions that are lost with a damaged one.
  static constexpr size_t kMaxRecords = 256;

  struct Entry {
    std::string example;
    std::string token;
    Now arrival;
  };

  bool empty() const { return records.empty() && sources.empty(); }
  // Returns whether there is sure to be room for this many more records, whose examples and tokens
  // have `bytes` in all, and for a source whose name and offset have `source_bytes`.
  bool HasRoomFor(size_t count, size_t bytes, size_t source_bytes) const;

  const SourceRow* FindSource(Owner owner, std::string_view name) const;
  void PutSource(SourceRow source);

  // The position of the first record, if there is one.
  uint64_t first = 0;
  std::vector<Entry> records;
  std::vector<SourceRow> sources;
  bool changed = false;
};

// Returns an empty tail if the collection with this id has none, and DATA_LOSS if it is damaged.
StatusOr<Tail> LoadTail(Database& db, int64_t id);
Status SaveTail(Database& db, int64_t id, Tail& tail);

// Lets `change` correct the arrival time of every record in any collection's tail.
Status RetimeTails(Database& db, absl::FunctionRef<void(Now&)> change);

}  // namespace exampled::storage
