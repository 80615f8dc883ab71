#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/collection/collection.h"
#include "storage/read/scan.h"

namespace exampled::storage {

// A check of a live store for damage. Call Step, which is one short transaction, until done() is
// true. See Reader::Check.
class IntegrityCheck {
 public:
  Status Step(Database& db);

  bool done() const { return started_ && tables_.empty() && pending_.empty(); }
  uint64_t collections() const { return collections_; }
  uint64_t records() const { return records_; }
  // Returns how many records the store had when the check began.
  uint64_t total_records() const { return total_records_; }
  // Returns the problems that were found, up to 100 of them.
  const std::vector<std::string>& problems() const { return problems_; }

 private:
  // The progress of the check through the records of `pending_.back()`.
  struct Progress {
    uint64_t position = 0;
    uint64_t records = 0;
    uint64_t bytes = 0;
    // The number of records that had been removed when the collection's check began.
    uint64_t removed = 0;
    // The current run of damaged records, and the cause of the first one's damage.
    Range damaged;
    std::string damage;
    bool any_damaged = false;
  };

  Status Start(Database& db);
  Status CheckTable(Database& db, const std::string& table);
  // Checks the collection's next few megabytes of records, and returns whether it reached the end.
  StatusOr<bool> CheckRecords(Database& db, const Collection& collection);
  Status CheckMetadata(Database& db, const Collection& collection);
  Status CheckStatePart(Database& db, const Collection& collection);
  void EndDamage(const Collection& collection);
  // Reports DATA_LOSS as a problem and returns OK for it. Any other status is returned as it is.
  Status Note(const Status& status);
  void Report(std::string problem);

  bool started_ = false;
  std::vector<std::string> tables_;
  std::vector<Collection> pending_;
  std::optional<Progress> progress_;
  // That collection's large states, which come after its records, and the progress in the last.
  std::vector<LargeState> large_states_;
  uint64_t state_offset_ = 0;
  uint64_t collections_ = 0;
  uint64_t records_ = 0;
  uint64_t total_records_ = 0;
  std::vector<std::string> problems_;
};

}  // namespace exampled::storage
