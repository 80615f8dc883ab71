#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <exampled/record_view.h>

#include "base/message_declarations.h"

namespace exampled {

// One Append request under construction or awaiting its reply. Each record is encoded once,
// straight into the frame. The batch also keeps the source's offset (`offset`) after each record,
// so that it can be truncated at a refused record.
class Batch {
 public:
  // `first_index` is the number of records that the writer accepted before this batch.
  Batch(uint64_t first_index, size_t max_records);

  void Add(const RecordView& record, std::string_view offset);
  void SetOffset(std::string_view offset) { offset_ = offset; }

  // Keeps only the first `records` records, which must be at least one.
  void Truncate(size_t records);

  // Returns the request's frame, which is valid until the batch changes. It also sets the source's
  // offset in `header` to this batch's.
  std::string_view Frame(wire::Append& header);

  uint64_t first_index() const { return first_index_; }
  size_t records() const { return ends_.size(); }
  std::string_view OffsetAfter(size_t record) const;
  bool full() const;
  // Returns the size that the batch counts for against the limit of the writer's queue.
  size_t bytes() const;

 private:
  // Where one record ends in `frame_`, and where its offset ends in `offsets_`.
  struct End {
    uint32_t in_frame;
    uint32_t in_offsets;
  };

  uint64_t first_index_;
  size_t max_records_;
  std::string frame_;
  size_t records_end_;
  std::string offsets_;
  std::vector<End> ends_;
  std::string offset_;
};

}  // namespace exampled
