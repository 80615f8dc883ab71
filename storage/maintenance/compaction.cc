#include "storage/maintenance/compaction.h"

#include <algorithm>
#include <vector>

#include "storage/chunk/chunk_writer.h"
#include "storage/collection/token_index.h"

namespace exampled::storage {
namespace {

// A chunk with more bytes than this wastes too little to be worth moving.
constexpr size_t kSmallChunkBytes = 24'000;
// One step looks at this many directories, and rewrites this many chunks or bytes of records.
constexpr int64_t kDirectoriesAtOnce = 1024;
constexpr int64_t kChunksToRewriteAtOnce = 128;
constexpr int64_t kBytesToRewriteAtOnce = 2 << 20;

// Neighbouring chunks that might be rewritten together.
struct ChunkGroup {
  bool IsWorthRewriting() const {
    return has_uncompressed || PaddedSize(frame_bytes) <= row_bytes / 4 * 3;
  }

  Range positions;
  int64_t chunks = 0;
  size_t frame_bytes = 0;
  size_t row_bytes = 0;
  bool has_uncompressed = false;
};

// Finds the next group that is worth rewriting, and moves `todo.begin` past all that it has seen.
StatusOr<ChunkGroup> FindGroup(Database& db, const Collection& collection, Range& todo,
                               WorkLimit work) {
  ASSIGN_OR_RETURN(const int64_t first, KeyAt(db, collection, todo.begin));
  BlobReader blob(db, "chunks");
  Rows row = db.Query("SELECT id FROM chunks WHERE id >= ? AND id < ?",
                      std::max(first, Key(collection.id, 0)), Key(collection.id, todo.end));
  ChunkGroup group;
  for (int64_t seen = 0; row.Next(); ++seen) {
    // Two chunks are the least that can be merged.
    const bool is_full = group.chunks >= std::max<int64_t>(2, work.Of(kChunksToRewriteAtOnce));
    if (is_full || (group.chunks == 0 && seen >= kDirectoriesAtOnce)) {
      todo.begin = PositionOf(row.Int(0));
      return group;
    }
    ASSIGN_OR_RETURN(const std::optional<Directory> directory, ReadDirectory(blob, row.Int(0)));
    const bool uncompressed = directory && collection.compress && !directory->compressed();
    if (directory &&
        (uncompressed || (directory->frame_bytes() < kSmallChunkBytes && !directory->full()))) {
      if (group.chunks++ == 0) group.positions.begin = PositionOf(directory->key());
      group.positions.end = PositionOf(directory->end_key());
      group.frame_bytes += directory->frame_bytes();
      group.row_bytes += blob.size();
      group.has_uncompressed |= uncompressed;
    } else if (group.IsWorthRewriting()) {
      todo.begin = PositionOf(row.Int(0));
      return group;
    } else {
      group = {};
    }
  }
  RETURN_IF_ERROR(row.status());
  todo.begin = todo.end;
  return group;
}

// Rewrites as much of the group as one step may, and returns the position to go on from.
StatusOr<uint64_t> Rewrite(Database& db, const Collection& collection, const ChunkGroup& group,
                           WorkLimit work) {
  ChunkWriter writer(db, collection, true);
  uint64_t position = group.positions.begin;
  // The start of the chunk that was rewritten last.
  uint64_t last_begin = position;
  bool damaged = false;
  for (int64_t budget = work.Of(kBytesToRewriteAtOnce);
       budget > 0 && !damaged && position < group.positions.end;) {
    ASSIGN_OR_RETURN(const std::optional<Chunk> chunk, Chunk::From(db, collection, position));
    if (!chunk) return group.positions.end;
    position = chunk->positions().end;
    damaged = !chunk->CountIfSound();
    if (damaged) break;
    last_begin = chunk->positions().begin;
    RETURN_IF_ERROR(Chunk::Drop(db, collection, last_begin));
    Status added;
    RETURN_IF_ERROR(chunk->Visit(chunk->positions(), [&](const Record& record) {
      budget -= std::ssize(record.example) + std::ssize(record.producer_token) + 16;
      added = writer.Add(record);
      return added.ok();
    }));
    RETURN_IF_ERROR(added);
  }
  RETURN_IF_ERROR(writer.Save());
  // The last new chunk may have room for the next group's records. Going back to it ends some time,
  // because it is done only when that chunk has taken in another.
  return !damaged && writer.chunk_begin() < last_begin ? writer.chunk_begin() : position;
}

// Does one step, and returns whether the collection needs another.
StatusOr<bool> CompactCollection(Database& db, const Collection& collection, Range& todo,
                                 WorkLimit work) {
  ASSIGN_OR_RETURN(const bool moved, TokenIndex(db, collection).MoveFormat1Tokens(work));
  if (moved) return true;
  todo.begin = std::max(todo.begin, collection.first);
  if (todo.begin >= todo.end) return false;
  ASSIGN_OR_RETURN(const ChunkGroup group, FindGroup(db, collection, todo, work));
  if (group.IsWorthRewriting()) {
    ASSIGN_OR_RETURN(todo.begin, Rewrite(db, collection, group, work));
  }
  return todo.begin < todo.end;
}

}  // namespace

Status NoteUncompacted(Database& db, const Collection& collection, Range positions) {
  ASSIGN_OR_RETURN(const int64_t first, KeyAt(db, collection, positions.begin));
  ASSIGN_OR_RETURN(const int64_t after, KeyAfter(db, collection, positions.end - 1));
  return db.Run(
      "INSERT INTO uncompacted VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET "
      "first_position = min(first_position, ?2), end_position = max(end_position, ?3)",
      collection.id, first < 0 ? 0 : std::max<uint64_t>(PositionOf(first), 1) - 1,
      after < 0 ? positions.end : PositionOf(after) + 1);
}

Status SetCompression(Database& db, Collection& collection, bool compress) {
  const bool was_compressed = std::exchange(collection.compress, compress);
  if (was_compressed || !compress || collection.records == 0) return OkStatus();
  return NoteUncompacted(db, collection, {collection.first, collection.next});
}

StatusOr<bool> CompactSome(Database& db, WorkLimit work, const std::set<int64_t>& damaged,
                           int64_t& id) {
  Range todo;
  id = 0;
  do {
    Rows row = db.Query("SELECT * FROM uncompacted WHERE collection > ? LIMIT 1", id);
    if (!row.Next()) {
      id = 0;
      RETURN_IF_ERROR(row.status());
      return false;
    }
    id = row.Int(0);
    todo = {static_cast<uint64_t>(row.Int(1)), static_cast<uint64_t>(row.Int(2))};
  } while (damaged.contains(id));
  ASSIGN_OR_RETURN(const std::optional<Collection> collection, FindCollectionById(db, id));
  ASSIGN_OR_RETURN(const bool more,
                   collection ? CompactCollection(db, *collection, todo, work) : false);
  RETURN_IF_ERROR(more ? db.Run("UPDATE uncompacted SET first_position = ? WHERE collection = ?",
                                todo.begin, id)
                       : db.Run("DELETE FROM uncompacted WHERE collection = ?", id));
  return true;
}

}  // namespace exampled::storage
