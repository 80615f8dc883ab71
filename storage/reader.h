#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <exampled/record_view.h>

#include "base/message_declarations.h"
#include "storage/collection/age_clock.h"
#include "storage/collection/owner.h"
#include "storage/read/scan.h"

namespace exampled::storage {

class FileMap;
class IntegrityCheck;

// A read-only connection to the store, for one thread at a time. Each call is a short transaction
// of its own, and sees all that was committed before it.
class Reader {
 public:
  // Use Store::NewReader.
  Reader(std::unique_ptr<Database> db, Indexes& indexes, Clock clock, bool direct_reads,
         FileMap* map);
  ~Reader();

  Status List(wire::CollectionList& list);
  // Adds one collection to the list, if it exists.
  Status List(std::string_view collection, wire::CollectionList& list);
  StatusOr<bool> Exists(std::string_view collection);
  // Returns an empty string if the collection has no schema.
  StatusOr<std::string> Schema(std::string_view collection);

  // Returns the scan that a read of the selection starts with. If the selection names a cursor, the
  // cursor is consulted but not taken over. See IndexFindings for an ordering.
  StatusOr<Scan> Plan(std::string_view collection, const wire::Selection& selection, Owner owner);
  // Continues a read that has `reconnect` set.
  StatusOr<Scan> Reconnect(const wire::Read& read, Owner owner);
  // Returns a scan whose token is the pin.
  StatusOr<Scan> Pin(std::string_view collection, const wire::Selection& selection);

  // Visits the scan's next records, until `visit` returns false, the range ends, or a few
  // milliseconds' work is done. After an error the scan resumes after the last record visited.
  Status Advance(Scan& scan, RecordVisitor visit);
  // Advances in the same way without reading the records, and returns how many it passed.
  StatusOr<uint64_t> SkipRecords(Scan& scan);

  // When some consecutive records arrived.
  struct Arrival {
    Range positions;
    int64_t unix_ms = 0;
  };
  // Returns the arrival of the record that Advance is visiting. Call it only during that visit.
  StatusOr<Arrival> ArrivalOfVisited(const Scan& scan, const Record& record);

  // Visits the record that a token names, with its producer's token or else a minted one.
  Status Get(std::string_view collection, std::string_view token,
             absl::FunctionRef<void(const RecordView&)> visit);
  // Returns the sorted positions of those records, among the ones that the tokens name, that have
  // not been removed.
  StatusOr<std::vector<uint64_t>> FindRecords(const Scan& scan,
                                              std::span<const std::string_view> tokens);

  // Returns whether the feature has an index.
  StatusOr<bool> HasIndex(std::string_view collection, std::string_view feature);
  // Visits each value of a feature in the scan's range, with one of its records and their number.
  // The records that lack the feature count as one value. The index must have been updated.
  Status CountValues(const Scan& scan, std::string_view feature,
                     absl::FunctionRef<void(const Record&, uint64_t records)> visit);

  // Visits each draw's record, with a minted token and the draw's probability, until `visit`
  // returns false. Returns how many records there were to draw from.
  using DrawVisitor = absl::FunctionRef<bool(const RecordView&, double probability)>;
  StatusOr<uint64_t> Sample(const wire::Sample& request, Owner owner, DrawVisitor visit);
  // Returns how many of the records are gone. Only Store::SavePriorities writes the change.
  StatusOr<uint64_t> SetPriorities(const wire::SetPriorities& request, Owner owner);

  // Returns the part at `offset` of the scan's `large_state`, or UNAVAILABLE if that is replaced.
  StatusOr<std::string> ReadStatePart(const Scan& scan, uint64_t offset);

  // Lists the cursors of `owner`, or of every user if `owner` is absent.
  Status ListCursors(std::string_view collection, std::optional<Owner> owner,
                     wire::CursorList& list);
  // Adds the names of the collections that have any cursor, in order.
  Status ListCollectionsWithCursors(std::vector<std::string>& names);

  // Runs one transaction of an integrity check; see integrity_check.h.
  Status Check(IntegrityCheck& check);

 private:
  std::unique_ptr<Database> db_;
  Indexes& indexes_;
  std::unique_ptr<DirectChunkReader> direct_;
  std::unique_ptr<SparseShuffles> sparse_;
  Clock clock_;
};

}  // namespace exampled::storage
