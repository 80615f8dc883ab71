#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include <exampled/record_view.h>

#include "storage/append/open_collection.h"

namespace exampled::storage {

// The records that one batch replaces. See Append.replace in the protocol, and replacements.h.
class Corrections {
 public:
  explicit Corrections(Database& db) : db_(db) {}

  // Finds the stored record that `record` corrects, which is to get the position `next`. The
  // verdict is kNew if there is one, and `record` then has that one's producer's token. Returns
  // nullopt for a producer's token that is new, and INVALID_ARGUMENT to refuse the record.
  // The collection's tail must be empty.
  StatusOr<std::optional<OpenCollection::Verdict>> Find(const Collection& collection, uint64_t next,
                                                        RecordView& record);

  // Hands the old records' tokens on. Call it when the new records have been added.
  Status TakeOverTokens(OpenCollection& target) const;
  // Erases the old records. Call it when the new ones have been saved.
  Status EraseOld(std::string_view collection) const;

 private:
  struct Correction {
    uint64_t position = 0;
    std::string producer_token;
  };

  Database& db_;
  // The key is the old record's position.
  std::map<uint64_t, Correction> corrections_;
};

}  // namespace exampled::storage
