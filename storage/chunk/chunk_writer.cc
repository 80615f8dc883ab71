#include "storage/chunk/chunk_writer.h"

#include "storage/chunk/packed_frame.h"

namespace exampled::storage {
namespace {

// A shuffled read unpacks a whole frame for one record, so frames are as small as is efficient.
constexpr size_t kCompressedFrameBytes = 12 << 10;
constexpr size_t kPackedFrameBytes = 4 << 10;
// A step of a removal takes at least one chunk, so this bounds its work.
constexpr size_t kMaxPackedRecords = 4096;
// After a longer gap, a new chunk starts.
constexpr uint64_t kLongestPackedGap = 1 << 19;

}  // namespace

ChunkWriter::ChunkWriter(Database& db, const Collection& collection, bool sparse)
    : db_(db),
      collection_(collection.id),
      compress_(collection.compress),
      chunk_(Directory(Key(collection.id, 0), collection.salt, compress_ || sparse, compress_)) {}

Status ChunkWriter::Resume(const Collection& collection) {
  if (collection.sealed() == 0) return OkStatus();
  StatusOr<std::optional<Chunk>> found = Chunk::From(db_, collection, collection.sealed() - 1);
  // A damaged last chunk must not stop appends.
  if (absl::IsDataLoss(found.status())) return OkStatus();
  ASSIGN_OR_RETURN(std::optional<Chunk> last, std::move(found));
  if (!last || last->positions().end != collection.sealed() ||
      last->directory().packed() != chunk_.directory().packed() ||
      last->directory().compressed() != compress_) {
    return OkStatus();
  }
  const std::optional<size_t> records = last->CountIfSound();
  if (!records) return OkStatus();
  chunk_ = *std::move(last);
  records_in_chunk_ = *records;
  if (!compress_) return OkStatus();

  // A short last frame is made again together with the next records, which compresses better.
  const size_t frame = chunk_.directory().frames() - 1;
  FrameParser parser;
  parser.Unpack(chunk_.directory().KeyOf(frame), collection.salt, chunk_.Frame(frame));
  size_t bytes = 0;
  for (const Record& record : parser.records())
    bytes += record.example.size() + record.producer_token.size();
  if (bytes == 0 || bytes > kCompressedFrameBytes / 3 * 2) return OkStatus();
  chunk_.RemoveLastFrame();
  records_in_chunk_ -= parser.records().size();
  for (const Record& record : parser.records()) RETURN_IF_ERROR(Add(record));
  return OkStatus();
}

Status ChunkWriter::Add(const Record& record) {
  if (chunk_.directory().packed()) return AddPacked(record);
  const int64_t key = Key(collection_, record.position);
  if (key != chunk_.directory().end_key() ||
      chunk_.IsFullFor(kFrameHeaderBytes + record.producer_token.size() + record.example.size())) {
    RETURN_IF_ERROR(chunk_.StartAnother(db_, key));
  }
  chunk_.AddPlainFrame(record.example, record.producer_token);
  return OkStatus();
}

Status ChunkWriter::AddPacked(const Record& record) {
  const size_t size = record.producer_token.size() + record.example.size();
  const size_t full = compress_ ? kCompressedFrameBytes : kPackedFrameBytes;
  if (!cuts_.empty() && (entries_.size() + size > full ||
                         record.position - cuts_.back().position > kLongestPackedGap)) {
    RETURN_IF_ERROR(FinishFrames());
  }
  if (cuts_.empty()) {
    const uint64_t end = chunk_.positions().end;
    const bool continues =
        chunk_.directory().frames() != 0 && record.position - end <= kLongestPackedGap;
    cuts_.push_back({.position = continues ? end : record.position});
  }
  const Cut last = cuts_.back();
  if (cuts_.size() > 1 && last.bytes - cuts_[cuts_.size() - 2].bytes + size <= kPackedFrameBytes)
    cuts_.pop_back();
  AppendEntry(record, last.position, entries_);
  cuts_.push_back({entries_.size(), record.position + 1, last.records + 1});
  return OkStatus();
}

Status ChunkWriter::FinishFrames() {
  if (cuts_.empty()) return OkStatus();
  const auto make = [&](Cut begin, Cut end, bool compress) {
    return MakePackedFrame(Key(collection_, begin.position), chunk_.directory().salt(),
                           std::string_view(entries_).substr(begin.bytes, end.bytes - begin.bytes),
                           compress);
  };
  const std::string whole = make(cuts_.front(), cuts_.back(), compress_);
  if (IsCompressed(whole) || cuts_.size() == 2) {
    RETURN_IF_ERROR(AddFrame(whole, cuts_.front(), cuts_.back()));
  } else {
    for (size_t i = 1; i < cuts_.size(); ++i)
      RETURN_IF_ERROR(AddFrame(make(cuts_[i - 1], cuts_[i], false), cuts_[i - 1], cuts_[i]));
  }
  entries_.clear();
  cuts_.clear();
  return OkStatus();
}

Status ChunkWriter::AddFrame(std::string_view frame, Cut begin, Cut end) {
  const int64_t key = Key(collection_, begin.position);
  const uint64_t positions = end.position - begin.position;
  if (key != chunk_.directory().end_key() || records_in_chunk_ >= kMaxPackedRecords ||
      chunk_.IsFullFor(frame.size(), positions)) {
    RETURN_IF_ERROR(chunk_.StartAnother(db_, key));
    records_in_chunk_ = 0;
  }
  chunk_.AddFrame(frame, positions);
  records_in_chunk_ += end.records - begin.records;
  if (records_in_chunk_ >= kMaxPackedRecords) chunk_.MarkFull();
  return OkStatus();
}

Status ChunkWriter::Save() {
  RETURN_IF_ERROR(FinishFrames());
  return chunk_.Save(db_);
}

}  // namespace exampled::storage
