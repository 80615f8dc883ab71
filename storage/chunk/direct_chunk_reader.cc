#include "storage/chunk/direct_chunk_reader.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "storage/sqlite/file_map.h"

namespace exampled::storage {
namespace {

constexpr size_t kCacheLineBytes = 64;
// The processor fetches the rest of a longer frame by itself.
constexpr size_t kPrefetchedFrameBytes = 1280;

// Calls `visit(page, offset, size)` for the part of a frame in each of its chunk's overflow pages,
// for as long as that returns true.
template <typename Visit>
bool ForEachPiece(Range extent, Visit visit) {
  for (uint64_t at = extent.begin; at < extent.end;) {
    const size_t offset = at % kOverflowBytes;
    const size_t size = std::min<uint64_t>(kOverflowBytes - offset, extent.end - at);
    if (!visit(static_cast<uint32_t>(at / kOverflowBytes), offset, size)) return false;
    at += size;
  }
  return true;
}

}  // namespace

void DirectChunkReader::Begin(const Collection& collection, bool in_order) {
  if (map_ != nullptr && !in_order) mapping_ = map_->Current();
  if (mapping_ != nullptr) Mapping::Guard(mapping_.get());
  mapped_ = mapping_ != nullptr ? mapping_->bytes() : "";
  finder_.Begin(mapped_);
  collection_ = collection.id;
  salt_ = collection.salt;
  in_order_ = in_order;
  scattered_ = false;
  loaded_ = {};
  not_in_file_from_ = collection.sealed();
  prefetched_.clear();
  current_ = {};
  parser_.Clear();
}

void DirectChunkReader::End() {
  if (mapping_ != nullptr) Mapping::Guard(nullptr);
  mapping_ = nullptr;
}

bool DirectChunkReader::IsCold() {
  rusage usage = {};
  ::getrusage(RUSAGE_THREAD, &usage);
  const int64_t reads = usage.ru_majflt + usage.ru_inblock;
  return std::exchange(disk_reads_, reads) != reads;
}

// Each loop starts the fetches that the next one needs, so that their waits overlap.
void DirectChunkReader::Prefetch(std::span<const uint64_t> positions) {
  if (mapping_ == nullptr) return;
  const bool cold = IsCold();
  std::array<ChunkFinder::Path, kPrefetched> paths;
  for (size_t i = 0; i < positions.size(); ++i) {
    paths[i] = finder_.Descend(Key(collection_, positions[i]));
    if (cold) mapping_->StartLoading(uint64_t{paths[i].leaf - 1} * kPageBytes, kPageBytes);
    __builtin_prefetch(finder_.Page(paths[i].leaf).data());
  }
  for (size_t i = 0; i < positions.size(); ++i) PrefetchCells(finder_.Page(paths[i].leaf));
  prefetched_.resize(positions.size());
  next_prefetched_ = 0;
  for (size_t i = 0; i < positions.size(); ++i) {
    Located& at = prefetched_[i];
    if (!FindChunk(positions[i], paths[i], at)) continue;
    // Most entries of a directory have two bytes.
    const std::string_view entries =
        at.cell.local.substr(0, 2 * (positions[i] - PositionOf(at.cell.key)) + kCacheLineBytes);
    for (size_t byte = 0; byte < entries.size(); byte += kCacheLineBytes)
      __builtin_prefetch(&entries[byte]);
  }
  for (Located& at : prefetched_) {
    if (FindFrame(at.position, at)) PrefetchFrame(at, cold);
  }
}

void DirectChunkReader::PrefetchFrame(const Located& at, bool cold) const {
  ForEachPiece(at.place.extent, [&](uint32_t page, size_t offset, size_t size) {
    const uint64_t begin = OverflowOffset(PageAfter(at.cell.first_overflow, page)) + offset;
    if (begin + size > mapped_.size()) return false;
    if (cold) mapping_->StartLoading(begin, size);
    const uint64_t end = begin + std::min(size, kPrefetchedFrameBytes);
    for (uint64_t line = begin - begin % kCacheLineBytes; line < end; line += kCacheLineBytes)
      __builtin_prefetch(&mapped_[line], 0, 2);
    return true;
  });
}

bool DirectChunkReader::Read(uint64_t position, Record& record, uint64_t ahead) {
  if (position >= not_in_file_from_) return false;
  if (parser_.Recall(position, record)) return true;
  // The caller may have passed over some of the positions that it announced.
  for (size_t i = next_prefetched_; i < prefetched_.size(); ++i) {
    if (prefetched_[i].position != position) continue;
    next_prefetched_ = i + 1;
    if (ReadFrom(prefetched_[i], Source::kConsecutive, record)) return true;
    break;
  }
  if (position >= current_.position && loaded_.size() != 0 && FindFrame(position, current_) &&
      loaded_.Contains(current_.place.extent.begin / kOverflowBytes) &&
      current_.place.extent.end <= loaded_.end * kOverflowBytes &&
      ReadFrom(current_, Source::kLoaded, record))
    return true;
  loaded_ = {};
  if (FindChunk(position, finder_.Descend(Key(collection_, position)), current_) &&
      FindFrame(position, current_)) {
    if (ReadCurrent(ahead, record)) return true;
    if (!std::exchange(scattered_, true) && (scattered_ = ReadCurrent(ahead, record))) return true;
  }
  not_in_file_from_ = position;
  return false;
}

bool DirectChunkReader::ReadCurrent(uint64_t ahead, Record& record) {
  if (!in_order_ && ahead == 0)
    return ReadFrom(current_, scattered_ ? Source::kLinked : Source::kConsecutive, record);
  Range pages{scattered_ ? 0 : current_.place.extent.begin / kOverflowBytes,
              current_.cell.overflow_pages};
  if (Located last = current_; !in_order_ && FindFrame(last.position + ahead, last))
    pages.end = std::min(pages.end, last.place.extent.end / kOverflowBytes + 1);
  return LoadPages(current_.cell, pages) && ReadFrom(current_, Source::kLoaded, record);
}

bool DirectChunkReader::FindChunk(uint64_t position, ChunkFinder::Path path, Located& at) {
  const std::optional<Cell> cell = finder_.CellOn(path, Key(collection_, position));
  const bool found =
      cell && cell->key >= Key(collection_, 0) && cell->overflow_pages <= kMaxChunkPages;
  at = found ? Located{position, *cell, {.end_key = cell->key}} : Located{};
  return found;
}

bool DirectChunkReader::FindFrame(uint64_t position, Located& at) const {
  at.position = position;
  return !at.cell.local.empty() && SeekFrame(at.cell.local, Key(collection_, position), at.place);
}

// Reads some of the chunk's overflow pages, as many at once as are consecutive. Where the first of
// them lies is a guess, unless it is the chunk's first.
bool DirectChunkReader::LoadPages(const Cell& cell, Range pages) {
  loaded_ = {};
  pages_.resize(kMaxChunkPages * kPageBytes);
  uint32_t number = PageAfter(cell.first_overflow, pages.begin);
  for (size_t done = pages.begin; done < pages.end;) {
    // Where one page was not where it was expected, the next probably is not either.
    size_t count = done == pages.begin ? pages.size() : 1;
    const uint64_t offset = OverflowOffset(number) - kLinkBytes;
    char* const to = &pages_[done * kPageBytes];
    // A guess may lead past the end of the file, so only the page itself has to be there.
    if (!db_.ReadFile(offset, {to, count * kPageBytes}) &&
        !db_.ReadFile(offset, {to, (count = 1) * kPageBytes}))
      return false;
    for (bool follows = true; follows && count-- > 0; ++done) {
      const uint32_t next = LinkOf(&pages_[done * kPageBytes]);
      follows = std::exchange(number, next) + 1 == next;
    }
  }
  loaded_ = pages;
  return true;
}

bool DirectChunkReader::Copy(uint64_t offset, std::span<char> to) {
  if (offset + to.size() > mapped_.size()) return db_.ReadFile(offset, to);
  std::memcpy(to.data(), &mapped_[offset], to.size());
  return true;
}

bool DirectChunkReader::CopyFrame(const Located& at, bool follow_links) {
  char* to = frame_.data();
  uint32_t number = at.cell.first_overflow;
  uint32_t reached = 0;
  return ForEachPiece(at.place.extent, [&](uint32_t page, size_t offset, size_t size) {
    for (std::array<char, kLinkBytes> link; follow_links && reached < page; ++reached) {
      if (!Copy(OverflowOffset(number) - kLinkBytes, link)) return false;
      number = LinkOf(link.data());
    }
    const uint64_t begin = OverflowOffset(PageAfter(number, page - reached)) + offset;
    return Copy(begin, {std::exchange(to, to + size), size});
  });
}

bool DirectChunkReader::ReadFrom(const Located& at, Source source, Record& record) {
  const bool loaded = source == Source::kLoaded;
  const Range extent = at.place.extent;
  if (extent.size() < kFrameHeaderBytes || extent.end > at.cell.overflow_pages * kOverflowBytes)
    return false;
  const auto piece = [this](size_t page, size_t offset) {
    return &pages_[page * kPageBytes + kLinkBytes + offset];
  };
  std::string_view frame;
  if (const size_t offset = extent.begin % kOverflowBytes;
      loaded && offset + extent.size() <= kOverflowBytes) {
    frame = {piece(extent.begin / kOverflowBytes, offset), static_cast<size_t>(extent.size())};
  } else {
    if (frame_.size() < extent.size()) frame_.resize(extent.size());
    frame = {frame_.data(), static_cast<size_t>(extent.size())};
    char* to = frame_.data();
    const auto join = [&](uint32_t page, size_t from, size_t size) {
      to = std::copy_n(piece(page, from), size, to);
      return true;
    };
    if (!(loaded ? ForEachPiece(extent, join) : CopyFrame(at, source == Source::kLinked)))
      return false;
  }
  if (!at.place.packed) return ParseFrame(Key(collection_, at.position), salt_, frame, record);
  return parser_.Unpack(at.place.key, salt_, frame) && parser_.Recall(at.position, record);
}

}  // namespace exampled::storage
