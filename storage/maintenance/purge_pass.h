#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace exampled::storage {

// The progress of one series of calls to Store::PurgeStep. A pass purges what had been removed when
// it began. It comes to an end even if retention keeps removing more.
struct PurgePass {
  // If this is set, the pass leaves alone the records that were removed from other collections,
  // unless those have been deleted.
  std::optional<std::string> only;

  bool garbage_is_done = false;
  // The pass is done with the live collections before this id. It purges this one up to the
  // position `until`, which is 0 before its first step.
  int64_t collection = 0;
  uint64_t until = 0;
  // The ids of the collections that it has skipped because they are too damaged.
  std::set<int64_t> damaged;
  // How many erasures the store had seen at the last step.
  uint64_t erasures = 0;
};

}  // namespace exampled::storage
