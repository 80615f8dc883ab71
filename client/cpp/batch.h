#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <exampled/record_view.h>

#include "base/message_declarations.h"

namespace exampled {

// Records on their way to the daemon, encoded once, with the source's position after each.
class Batch {
 public:
  // `first_index` counts the writer's records before this batch.
  Batch(uint64_t first_index, size_t max_records);

  void Add(const RecordView& record, std::string_view position);
  void SetPosition(std::string_view position) { position_ = position; }

  // Keeps only the first records, which must be at least one.
  void Truncate(size_t records);

  // The request's frame, which lasts until the batch changes. Gives the source this batch's
  // position.
  std::string_view Frame(wire::Append& header);

  uint64_t first_index() const { return first_index_; }
  size_t records() const { return ends_.size(); }
  std::string_view PositionAfter(size_t record) const;
  bool full() const;
  // What it counts for in the writer's queue.
  size_t bytes() const;

 private:
  struct End {
    uint32_t in_frame;
    uint32_t in_positions;
  };

  uint64_t first_index_;
  size_t max_records_;
  std::string frame_;
  size_t records_end_;
  std::string positions_;
  std::vector<End> ends_;
  std::string position_;
};

}  // namespace exampled
