#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/collection/collection.h"

namespace exampled::storage {

// Verifies a live store, in steps that are each a short transaction. See Reader::Check.
class IntegrityCheck {
 public:
  Status Step(Database& db);

  bool done() const { return started_ && tables_.empty() && pending_.empty(); }
  uint64_t collections() const { return collections_; }
  uint64_t records() const { return records_; }
  // At most 100.
  const std::vector<std::string>& problems() const { return problems_; }

 private:
  // The walk through `pending_.back()`.
  struct Progress {
    uint64_t position = 0;
    uint64_t records = 0;
    uint64_t bytes = 0;
    // How many had been removed when it began.
    uint64_t removed = 0;
    // The run of damaged records that it is in.
    Range damaged;
    std::string damage;
    bool any_damaged = false;
  };

  Status Start(Database& db);
  Status CheckTable(Database& db, const std::string& table);
  // Returns whether it is through.
  StatusOr<bool> CheckRecords(Database& db, const Collection& collection);
  Status CheckTheRest(Database& db, const Collection& collection);
  void EndDamage(const Collection& collection);
  // Notes damage, and passes any other error on.
  Status Note(const Status& status);
  void Report(std::string problem);

  bool started_ = false;
  std::vector<std::string> tables_;
  std::vector<Collection> pending_;
  std::optional<Progress> progress_;
  uint64_t collections_ = 0;
  uint64_t records_ = 0;
  std::vector<std::string> problems_;
};

}  // namespace exampled::storage
