#include "storage/chunk/direct_chunk_reader.h"

#include <algorithm>
#include <cstring>

namespace exampled::storage {
namespace {

// The memory for cached directories. It is enough for about 300 MB of 1 KB records.
constexpr size_t kMaxChunkBytes = 2 << 20;
constexpr size_t kChunkOverhead = 152;
constexpr int kMaxLevels = 8;

}  // namespace

void DirectChunkReader::Begin(const Collection& collection, bool in_order) {
  collection_ = collection.id;
  salt_ = collection.salt;
  in_order_ = in_order;
  not_in_file_from_ = collection.sealed();
  inner_.clear();
  leaf_number_ = 0;
  current_ = nullptr;
  parser_.Clear();
  if (root_ != 0) return;
  root_ = db_.Number(0, "SELECT rootpage FROM sqlite_schema WHERE name = 'chunks'").value_or(0);
}

bool DirectChunkReader::Read(uint64_t position, Record& record, uint64_t ahead) {
  if (position >= not_in_file_from_) return false;
  if (parser_.Recall(position, record)) return true;
  const int64_t key = Key(collection_, position);
  Located* chunk = Find(key);
  if (chunk != nullptr && ReadFrom(*chunk, key, ahead, record)) return true;
  Search(key);
  chunk = Find(key);
  if (chunk != nullptr && ReadFrom(*chunk, key, ahead, record)) return true;
  not_in_file_from_ = position;
  return false;
}

DirectChunkReader::Located* DirectChunkReader::Find(int64_t key) {
  if (current_ != nullptr && current_->directory.Holds(key)) return current_;
  loaded_ = {};
  // Chunks are cached under their last keys. One with another salt was a deleted collection's.
  const auto found = chunks_.lower_bound(key);
  const bool holds = found != chunks_.end() && found->second.directory.Holds(key) &&
                     found->second.directory.salt() == salt_;
  return current_ = holds ? &found->second : nullptr;
}

void DirectChunkReader::Search(int64_t key) {
  current_ = nullptr;
  if (chunk_bytes_ > kMaxChunkBytes) {
    chunks_.clear();
    chunk_bytes_ = 0;
  }
  // A chunk's key is that of its first record, so the wanted chunk may end the previous leaf.
  uint32_t before = 0;
  if (!CacheChunkInLeaf(root_, key, before)) CacheChunkInLeaf(before, key, before);
}

// Descends from `page` to a leaf, and caches the leaf's last chunk that starts at or before `key`.
// Returns whether there is one, and sets `before` to the nearest subtree to the left of the path.
bool DirectChunkReader::CacheChunkInLeaf(uint32_t page, int64_t key, uint32_t& before) {
  for (int level = 0; level < kMaxLevels && page != leaf_number_; ++level) {
    auto known = inner_.find(page);
    if (known == inner_.end()) {
      leaf_number_ = ReadPage(db_, page, leaf_) ? page : 0;
      if (ChildrenFor(leaf_, key).at == 0) break;
      leaf_number_ = 0;
      known = inner_.emplace(page, leaf_).first;
    }
    const Children children = ChildrenFor(known->second, key);
    if (children.before != 0) before = children.before;
    page = children.at;
  }
  if (page == 0 || page != leaf_number_) return false;
  std::vector<Cell> cells = CellsOf(leaf_);
  while (!cells.empty() && cells.back().key > key) cells.pop_back();
  if (!cells.empty()) CacheChunk(cells.back());
  return !cells.empty();
}

void DirectChunkReader::CacheChunk(const Cell& cell) {
  std::optional<Directory> directory = Directory::Parse(cell.key, cell.local);
  if (!directory || directory->salt() != salt_ || directory->frames() == 0 ||
      cell.overflow_pages > kMaxChunkPages ||
      directory->frame_bytes() > cell.overflow_pages * kOverflowBytes) {
    return;
  }
  std::vector<uint32_t> pages(cell.overflow_pages, cell.first_overflow);
  for (size_t i = 1; i < pages.size(); ++i) pages[i] = PageAfter(pages[i - 1]);
  const int64_t last = directory->end_key() - 1;
  // This drops any entry for the same records from before the chunk grew or was compacted.
  chunks_.erase(chunks_.lower_bound(cell.key), chunks_.upper_bound(last));
  const size_t numbers = directory->frames() * (directory->packed() ? 2 : 1) + pages.size();
  chunk_bytes_ += kChunkOverhead + numbers * sizeof(uint32_t);
  chunks_.emplace(last, Located{*std::move(directory), std::move(pages)});
}

bool DirectChunkReader::ReadFrom(Located& chunk, int64_t key, uint64_t ahead, Record& record) {
  const Range extent = chunk.directory.Extent(chunk.directory.FrameAt(key));
  const auto parse = [&] {
    const std::string_view frame(loaded_at_ + extent.begin - loaded_.begin, extent.size());
    return parser_.Parse(chunk.directory, key, frame, record);
  };
  if (extent.size() == 0) return false;
  if (loaded_.begin <= extent.begin && extent.end <= loaded_.end) return parse();
  const int64_t last = std::min(key + static_cast<int64_t>(ahead), chunk.directory.end_key() - 1);
  const Range wanted{extent.begin, chunk.directory.Extent(chunk.directory.FrameAt(last)).end};
  if (in_order_ ? LoadPages(chunk, extent.begin / kOverflowBytes) : LoadFrames(chunk, wanted)) {
    if (parse()) return true;
  }
  return LoadPages(chunk, 0) && parse();
}

// Loads some frames with one read. It trusts `chunk.pages`, and fails unless their pages are
// consecutive.
bool DirectChunkReader::LoadFrames(const Located& chunk, Range extent) {
  const size_t first = extent.begin / kOverflowBytes;
  const size_t last = (extent.end - 1) / kOverflowBytes;
  if (chunk.pages[last] - chunk.pages[first] != last - first) return false;
  constexpr size_t kPageOverheadBytes = kPageBytes - kOverflowBytes;
  const size_t size = extent.size() + (last - first) * kPageOverheadBytes;
  if (buffer_.size() < size) buffer_.resize(size);
  loaded_ = {};
  const size_t skipped = extent.begin % kOverflowBytes;
  if (!db_.ReadFile(OverflowOffset(chunk.pages[first]) + skipped, {buffer_.data(), size}))
    return false;
  for (size_t to = kOverflowBytes - skipped, from = to + kPageOverheadBytes; to < extent.size();
       to += kOverflowBytes, from += kPageBytes) {
    std::memmove(&buffer_[to], &buffer_[from],
                 std::min<uint64_t>(kOverflowBytes, extent.size() - to));
  }
  loaded_ = extent;
  loaded_at_ = buffer_.data();
  return true;
}

// Loads the chunk's overflow pages from `chunk.pages[first]` on. It follows their links, and
// corrects the guesses in `chunk.pages`.
bool DirectChunkReader::LoadPages(Located& chunk, size_t first) {
  std::vector<uint32_t>& pages = chunk.pages;
  if (buffer_.size() < pages.size() * kPageBytes) buffer_.resize(pages.size() * kPageBytes);
  loaded_ = {};
  char* const start = buffer_.data() + kLinkBytes;
  // Where one page was not where it was expected, the next probably is not either.
  bool scattered = false;
  for (size_t i = first, read_until = first; i < pages.size(); ++i) {
    char* const page = &buffer_[(i - first) * kPageBytes];
    if (i == read_until) {
      do {
        ++read_until;
      } while (!scattered && read_until < pages.size() &&
               pages[read_until] - pages[i] == read_until - i);
      const uint64_t offset = OverflowOffset(pages[i]) - kLinkBytes;
      // A guess may lead past the end of the file, so only the page itself has to be there.
      if (!db_.ReadFile(offset, {page, (read_until - i) * kPageBytes})) {
        read_until = i + 1;
        if (!db_.ReadFile(offset, {page, kPageBytes})) return false;
      }
    }
    scattered = i + 1 < pages.size() && LinkOf(page) != pages[i + 1];
    if (scattered) {
      pages[i + 1] = LinkOf(page);
      for (size_t j = i + 2; j < pages.size(); ++j) pages[j] = PageAfter(pages[j - 1]);
      read_until = i + 1;
    }
    if (i != first)
      std::memmove(start + (i - first) * kOverflowBytes, page + kLinkBytes, kOverflowBytes);
  }
  loaded_ = {first * kOverflowBytes, pages.size() * kOverflowBytes};
  loaded_at_ = start;
  return true;
}

}  // namespace exampled::storage
