// The planning of reads that have no cursor.
#pragma once

#include <cstdint>
#include <optional>

#include "base/message_declarations.h"
#include "storage/collection/collection.h"
#include "storage/read/scan.h"

namespace exampled::storage {

// A planner turns a selection into a scan, by choosing its range, order, shard and resume point. It
// must not outlive its transaction. Cursor also uses it, to check selections and to find ranges.
class Planner {
 public:
  enum class Purpose { kRead, kPin };

  Planner(Database& db, const Collection& collection, Indexes& indexes, int64_t now)
      : db_(db), collection_(collection), indexed_reads_(db, collection, indexes), now_(now) {}

  const IndexedReads& indexed_reads() const { return indexed_reads_; }

  // Refuses options that make no sense, alone or together.
  Status Check(const wire::Selection& selection) const;

  StatusOr<Scan> Plan(const wire::Selection& selection, Purpose purpose) const;

  // The positions that a selection asks for. `range` is the part that has not expired.
  struct Window {
    Range range;
    // The positions from this one up to `range.begin` were asked for, but have expired.
    uint64_t wanted_begin = 0;
  };
  // Returns the collection's positions from `start` on, narrowed by `since` and `until`.
  StatusOr<Window> WindowFrom(uint64_t start, const wire::Selection& selection) const;

  // Ties an indexed spec, whose range is set, to the records that are there now. If `continues` is
  // set, the range follows the one that the spec had, and windows may begin in that.
  Status FixIndexed(const wire::Selection& selection, bool continues, ReadSpec& spec,
                    IndexFindings& findings) const;

 private:
  // These two finish a scan whose order and shard are chosen. OpenRange gives it a new range from
  // position `start` on, and KeepRange moves it to `step` in the range that its token had.
  Status OpenRange(uint64_t start, bool continues, const wire::Selection& selection,
                   Scan& scan) const;
  Status KeepRange(uint64_t step, const wire::Selection& selection, Scan& scan) const;
  // Refuses `since` and `until` if they would cut into a range that is already fixed.
  Status CheckCovers(wire::Selection selection, Range range) const;

  Database& db_;
  const Collection& collection_;
  IndexedReads indexed_reads_;
  int64_t now_;
};

// Returns the shard that a read takes. `token` is the shard that the read's token binds it to, if
// any; the selection may name that shard again, but no other.
StatusOr<Shard> ChooseShard(const wire::Selection& selection, std::optional<Shard> token);

// Returns the error for a read that asks to follow, but whose range cannot grow.
Status CannotFollow();

}  // namespace exampled::storage
