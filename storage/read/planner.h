// From a selection to a scan, for reads without a cursor.
#pragma once

#include <cstdint>
#include <optional>

#include "base/message_declarations.h"
#include "storage/collection/collection.h"
#include "storage/read/scan.h"

namespace exampled::storage {

class Planner {
 public:
  enum class Purpose { kRead, kPin };

  Planner(Database& db, const Collection& collection, int64_t now)
      : db_(db), collection_(collection), now_(now) {}

  // Refuses options that make no sense, alone or together.
  Status Check(const wire::Selection& selection) const;

  StatusOr<Scan> Plan(const wire::Selection& selection, Purpose purpose) const;

  struct Window {
    Range range;
    // Positions from here up to the range have expired.
    uint64_t wanted_begin = 0;
  };
  // What is there now from position `start` on, narrowed by the selection's times.
  StatusOr<Window> WindowFrom(uint64_t start, const wire::Selection& selection) const;

 private:
  // These two finish a scan whose order and shard are chosen. The first gives it a new range from
  // position `start` on, and the second goes to a step in the range that its token had.
  Status OpenRange(uint64_t start, const wire::Selection& selection, Scan& scan) const;
  Status KeepRange(uint64_t step, const wire::Selection& selection, Scan& scan) const;
  // Refuses `since` and `until` if they would cut into a range that is already fixed.
  Status CheckCovers(wire::Selection selection, Range range) const;

  Database& db_;
  const Collection& collection_;
  int64_t now_;
};

// The shard that a read takes after a token of shard `token`, which it may name again.
StatusOr<Shard> ChooseShard(const wire::Selection& selection, std::optional<Shard> token);

Status CannotFollow();

}  // namespace exampled::storage
