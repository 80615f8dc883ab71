#include "storage/chunk/chunk_finder.h"

#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr int kMaxLevels = 8;

}  // namespace

void ChunkFinder::Begin(std::string_view mapped) {
  mapped_ = mapped;
  depth_ = -1;
  inner_.clear();
  last_.clear();
  if (root_ != 0) return;
  root_ = db_.Number(0, "SELECT rootpage FROM sqlite_schema WHERE name = 'chunks'").value_or(0);
}

std::string_view ChunkFinder::Page(uint32_t number) {
  if (number != 0 && number <= mapped_.size() / kPageBytes)
    return {&mapped_[size_t{number - 1} * kPageBytes], kPageBytes};
  if (const auto known = inner_.find(number); known != inner_.end()) return known->second;
  if (std::exchange(last_number_, number) == number && !last_.empty()) return last_;
  ReadPage(db_, number, last_);
  return ChildrenFor(last_, 0).at == 0 ? last_ : inner_.emplace(number, last_).first->second;
}

ChunkFinder::Path ChunkFinder::Descend(int64_t key) {
  Path path{.leaf = root_};
  for (int level = 0; level != depth_ && level < kMaxLevels; ++level) {
    const Children children = ChildrenFor(Page(path.leaf), key);
    if (children.at == 0) {
      depth_ = level;
      break;
    }
    path = {children.at, children.before != 0 ? children.before : path.before};
  }
  return path;
}

std::optional<Cell> ChunkFinder::CellOn(Path path, int64_t key) {
  if (const std::optional<Cell> cell = CellFor(Page(path.leaf), key)) return cell;
  // A chunk's key is that of its first record, so the wanted chunk may end the previous leaf.
  for (int level = 0; level < kMaxLevels; ++level) {
    const std::string_view page = Page(path.before);
    if ((path.before = ChildrenFor(page, key).at) == 0) return CellFor(page, key);
  }
  return std::nullopt;
}

}  // namespace exampled::storage
