#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "storage/read/scan.h"

namespace exampled::storage {

// How often the rest of a scan visits each position. With it, one pass in order of arrival can
// count what a read with a shuffle or several epochs would deliver.
class Deliveries {
 public:
  // Returns nullopt if it is no more work to follow the scan itself.
  static std::optional<Deliveries> Of(const Scan& scan);

  uint64_t Count(uint64_t position);

 private:
  Shard shard_;
  uint64_t first_step_ = 0;
  ShardAssignment assignment_;
  // The scan has only a part of each epoch from `first_epoch_` on, with one order for each of them,
  // and then all of `whole_epochs_` more.
  uint64_t first_epoch_ = 0;
  std::vector<std::unique_ptr<Traversal>> partial_epochs_;
  uint64_t whole_epochs_ = 0;
};

}  // namespace exampled::storage
