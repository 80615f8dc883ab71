#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <exampled/record_view.h>

#include "storage/chunk/chunk_writer.h"
#include "storage/collection/token_index.h"

namespace exampled::storage {

// The records of a batch that have been accepted for storing.
struct NewRecords {
  std::vector<RecordView> examples;
  // Each pair is the position at which a marker resumes, and the marker's token.
  std::vector<std::pair<uint64_t, std::string_view>> markers;
};

// A collection that a transaction appends to. It keeps the collection's row, tail, last chunk and
// new tokens in memory, so that they are written once for many small batches.
//
// Appends go into the tail until one does not fit. That seals the tail, and the rest of the
// transaction's appends go straight into the tables.
class OpenCollection {
 public:
  // `run` identifies this run of the daemon; see identity.h.
  OpenCollection(Database& db, Collection collection, uint64_t run)
      : db_(db), collection_(std::move(collection)), run_(run), tokens_(db, collection_) {}

  const Collection& collection() const { return collection_; }

  // Decides where a batch goes, before any of it is added. `source_bytes` is the size of its
  // source's name and offset.
  Status Prepare(std::span<const RecordView> records, size_t source_bytes, bool compress);
  // Makes the rest of the transaction's appends go straight into the tables.
  Status BypassTail();

  // What a record's token says about the record.
  enum class Verdict { kNew, kDuplicate, kRemoved, kConflict };
  // Looks up the token of the record that comes after `accepted`, and reserves it if it is new.
  StatusOr<Verdict> ReserveToken(const RecordView& record, const NewRecords& accepted);
  // Each batch whose tokens are reserved must end with one of these two.
  void Release(const NewRecords& records);
  Status Add(const NewRecords& records, Now now);

  // Points a token at the record that has replaced the one at position `from`.
  Status MoveToken(std::string_view token, uint64_t from, uint64_t to);

  Status SaveSource(const SourceRow& source);
  // Writes all that is held in memory.
  Status Save();

  // A cache for the Appender.
  std::optional<uint64_t> schema_id;

 private:
  Database& db_;
  Collection collection_;
  uint64_t run_;
  TokenIndex tokens_;
  // This is set once the tail is bypassed.
  std::optional<ChunkWriter> chunks_;
};

}  // namespace exampled::storage
