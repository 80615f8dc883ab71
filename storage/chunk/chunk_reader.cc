#include "storage/chunk/chunk_reader.h"

#include <algorithm>

#include "base/text.h"
#include "storage/chunk/chunk.h"

namespace exampled::storage {

Status ChunkReader::Read(uint64_t position, Record& record) {
  if (const Tail::Entry* entry = collection_.InTail(position)) {
    record = {position, entry->example, entry->token};
    return OkStatus();
  }
  if (parser_.Recall(position, record)) return OkStatus();
  const int64_t key = Key(collection_.id, position);
  if (!directory_.Holds(key)) RETURN_IF_ERROR(LoadDirectory(position));
  const Range extent = directory_.Extent(directory_.FrameAt(key));
  if (extent.size() < kFrameHeaderBytes) return Damaged(position, "is missing");
  if (!loaded_.Contains(extent.begin)) {
    const Range wanted{extent.begin, in_order_ ? directory_.frame_bytes() : extent.end};
    if (buffer_.size() < wanted.size()) buffer_.resize(wanted.size());
    loaded_ = {};
    RETURN_IF_ERROR(blob_.Read(kLocalBytes + wanted.begin, wanted.size(), buffer_.data()));
    loaded_ = wanted;
  }
  const std::string_view frame(&buffer_[extent.begin - loaded_.begin], extent.size());
  if (directory_.salt() == collection_.salt && parser_.Parse(directory_, key, frame, record))
    return OkStatus();
  return Damaged(position, "fails its checksum");
}

uint64_t ChunkReader::NextAfterDamage(uint64_t position) {
  if (const int64_t held = Key(collection_.id, position); directory_.Holds(held))
    return PositionOf(directory_.KeyOf(directory_.FrameAt(held) + 1));
  const StatusOr<int64_t> key = KeyAfter(db_, collection_, position);
  if (!key.ok()) return position + 1;
  const uint64_t end = std::max(collection_.sealed(), position + 1);
  return *key < 0 ? end : std::min(PositionOf(*key), end);
}

Status ChunkReader::LoadDirectory(uint64_t position) {
  directory_ = {};
  loaded_ = {};
  ASSIGN_OR_RETURN(const int64_t key, KeyAt(db_, collection_, position));
  if (key < 0) return Damaged(position, "is missing");
  ASSIGN_OR_RETURN(std::optional<Directory> directory, ReadDirectory(blob_, key));
  if (!directory) return Damaged(position, "is in a chunk that fails its checksum");
  directory_ = *std::move(directory);
  if (directory_.Holds(Key(collection_.id, position))) return OkStatus();
  return Damaged(position, "is missing");
}

Status ChunkReader::Damaged(uint64_t position, std::string_view how) const {
  return DataLoss("the store is damaged: record {} of collection {} {}", Commas(position),
                  Quote(collection_.name), how);
}

}  // namespace exampled::storage
