#include "storage/chunk/raw_chunks.h"

#include <limits>

#include "storage/sqlite/file_pages.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {

RawChunks::RawChunks(Database& db) : db_(db) {
  // One unreadable page may be damage, but a megabyte of them is taken for the end of the file.
  constexpr int kMaxUnreadable = 128;
  std::string page;
  for (uint32_t number = 2, unreadable = 0; unreadable < kMaxUnreadable; ++number) {
    unreadable = ReadPage(db_, number, page) ? 0 : unreadable + 1;
    for (const Cell& cell : CellsOf(page)) {
      if (std::optional<Directory> directory = Directory::Parse(cell.key, cell.local))
        chunks_[cell.key] = {*std::move(directory), cell.first_overflow};
    }
  }
}

std::vector<Collection> RawChunks::Collections() const {
  std::vector<Collection> all;
  for (const auto& [key, chunk] : chunks_) {
    const int64_t id = key >> kPositionBits;
    if (all.empty() || all.back().id != id)
      all.push_back({.id = id, .first = PositionOf(key), .salt = chunk.directory.salt()});
    all.back().next = PositionOf(chunk.directory.end_key());
  }
  return all;
}

std::string RawChunks::Assemble(const Found& chunk) const {
  std::string frames;
  std::string page;
  for (uint32_t next = chunk.first_overflow; frames.size() < chunk.directory.frame_bytes();) {
    ReadPage(db_, next, page);
    frames.append(page, kLinkBytes, kOverflowBytes);
    // If the link is lost, the page that would normally follow is the best guess.
    next = LinkOf(page.data()) != 0 ? LinkOf(page.data()) : PageAfter(next);
  }
  return frames;
}

bool RawChunks::Read(int64_t key, Record& record) {
  auto found = chunks_.upper_bound(key);
  if (found == chunks_.begin() || !(--found)->second.directory.Holds(key)) return false;
  const Directory& directory = found->second.directory;
  if (std::exchange(frames_key_, found->first) != found->first) {
    frames_ = Assemble(found->second);
    parser_.Clear();
  } else if (parser_.Recall(PositionOf(key), record)) {
    return true;
  }
  const Range extent = directory.Extent(directory.FrameAt(key));
  return parser_.Parse(directory, key, std::string_view(&frames_[extent.begin], extent.size()),
                       record);
}

int64_t RawChunks::Next(int64_t key) const {
  const auto after = chunks_.upper_bound(key);
  if (after != chunks_.begin() && std::prev(after)->second.directory.Holds(key + 1)) return key + 1;
  return after == chunks_.end() ? std::numeric_limits<int64_t>::max() : after->first;
}

}  // namespace exampled::storage
