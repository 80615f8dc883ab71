#include "storage/read/state_table.h"

#include <algorithm>

#include <exampled/limits.h>

#include "base/text.h"
#include "storage/sqlite/checked_blob.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr uint64_t kPartsInSlot = 1 << (kStatePartBits - 1);
constexpr int64_t kStalledUploadMs = 10'000;

int64_t PartKey(int64_t cursor, uint32_t slot, uint64_t part) {
  return (cursor << kStatePartBits) + static_cast<int64_t>(slot * kPartsInSlot + part);
}

uint64_t PartsOf(uint64_t bytes) { return (bytes + kStatePartBytes - 1) / kStatePartBytes; }

std::string StateName(const Cursor& cursor) {
  return "the state of cursor " + Quote(cursor.name());
}

Status StateIsMissing(const Cursor& cursor) {
  return DataLoss("the store is damaged: {} is missing", StateName(cursor));
}

Status UploadIsGone(const Cursor& cursor) {
  return FailedPrecondition(
      "cursor {} does not have all that was sent of this state, perhaps because another commit has "
      "overtaken it; commit again",
      Quote(cursor.name()));
}

bool UploaderIsReading(const stored::Cursor& saved) {
  return saved.has_upload() && std::ranges::any_of(saved.shards(), [&](const auto& shard) {
           return shard.lease() == saved.upload().reader();
         });
}

}  // namespace

Status StateTable::CheckLimit(uint64_t bytes, const CollectionLimits& limits) const {
  static_assert(kLargestStateBytes / kStatePartBytes < kPartsInSlot);
  const uint64_t limit = std::min<uint64_t>(limits.state_limit(), kLargestStateBytes);
  if (bytes <= limit) return OkStatus();
  return InvalidArgument(
      "the state is {} bytes; the limit is {}, which max_state_bytes sets for collection {}",
      Commas(bytes), Commas(limit), Quote(collection_.name));
}

Status StateTable::CheckQuota(int64_t cursor, Owner owner, uint64_t bytes,
                              const CollectionLimits& limits) {
  // A cursor counts with the largest of its row and its two slots.
  Rows row = db_.Query(
      "SELECT c.id, max(coalesce((SELECT length(data) FROM cursor_states WHERE id = c.id), 0), "
      "?4 * coalesce((SELECT count(*) FROM state_parts p "
      "WHERE p.id >= c.id * 2 * ?3 AND p.id < (c.id + 1) * 2 * ?3 "
      "AND NOT EXISTS (SELECT 1 FROM garbage WHERE kind = 'state_part' AND key = p.id) "
      "GROUP BY p.id / ?3 ORDER BY 1 DESC), 0)) "
      "FROM cursors c WHERE collection = ?1 AND owner = ?2",
      collection_.id, owner, kPartsInSlot, kStatePartBytes);
  uint64_t total = bytes;
  while (row.Next()) {
    // A state that does not grow is always accepted, so lowering the quota stops no trainer.
    if (row.Int(0) == cursor && bytes <= static_cast<uint64_t>(row.Int(1))) return OkStatus();
    if (row.Int(0) != cursor) total += row.Int(1);
  }
  RETURN_IF_ERROR(row.status());
  if (total <= limits.state_quota()) return OkStatus();
  return ResourceExhausted(
      "your cursors' states in collection {} would take {}, and max_total_state_bytes allows {}; "
      "delete a cursor, or raise that setting",
      Quote(collection_.name), ByteSize(total), ByteSize(limits.state_quota()));
}

Status StateTable::StartUpload(Cursor& cursor, uint32_t reader, const wire::StatePart& part,
                               int64_t age) {
  stored::Cursor& saved = cursor.mutable_saved();
  if (UploaderIsReading(saved) && saved.upload().reader() != reader &&
      age - saved.upload().age() < kStalledUploadMs) {
    return Unavailable("another shard of cursor {} is sending its state", Quote(cursor.name()));
  }
  stored::Cursor::LargeState& upload = *saved.mutable_upload();
  upload.set_id(part.id());
  upload.set_bytes(part.total_bytes());
  upload.set_slot(saved.has_large_state() ? 1 - saved.large_state().slot() : 0);
  upload.set_parts(0);
  upload.set_reader(reader);
  return OkStatus();
}

Status StateTable::Upload(Cursor& cursor, Owner owner, uint32_t reader, const wire::StatePart& part,
                          const CollectionLimits& limits, int64_t age, const Status& space_status) {
  const uint64_t total = part.total_bytes();
  if (part.id() == 0 || total <= kMaxCursorStateBytes || part.offset() >= total ||
      part.offset() % kStatePartBytes != 0 ||
      part.data().size() != std::min<uint64_t>(total - part.offset(), kStatePartBytes)) {
    return InvalidArgument("a state of over 4 MiB has an id, and is sent in parts of 1 MiB");
  }
  RETURN_IF_ERROR(CheckLimit(total, limits));
  if (part.id() == cursor.saved().large_state().id()) return OkStatus();
  if (part.offset() == 0 && part.id() != cursor.saved().upload().id())
    RETURN_IF_ERROR(StartUpload(cursor, reader, part, age));
  stored::Cursor::LargeState& upload = *cursor.mutable_saved().mutable_upload();
  const uint64_t number = part.offset() / kStatePartBytes;
  if (part.id() != upload.id() || total != upload.bytes() || number > upload.parts())
    return UploadIsGone(cursor);
  if (number < upload.parts()) return OkStatus();

  const int64_t key = PartKey(cursor.id(), upload.slot(), number);
  ASSIGN_OR_RETURN(const size_t old_size,
                   db_.Number(0, "SELECT length(data) FROM state_parts WHERE id = ?", key));
  if (old_size == 0) RETURN_IF_ERROR(space_status);
  if (old_size == 0 || number == 0) RETURN_IF_ERROR(CheckQuota(cursor.id(), owner, total, limits));
  upload.set_parts(number + 1);
  upload.set_age(age);
  RETURN_IF_ERROR(db_.Run("DELETE FROM garbage WHERE kind = 'state_part' AND key = ?", key));
  return SaveBlob(db_, "state_parts", key, old_size, part.data());
}

Status StateTable::Commit(Cursor& cursor, Owner owner, const wire::CommitCursor& request,
                          const CollectionLimits& limits) {
  if (request.has_state() && request.uploaded_state() != 0)
    return InvalidArgument("a commit has either a state or an uploaded one");
  if (request.has_state()) return CommitSmall(cursor, owner, request.state(), limits);
  return request.uploaded_state() != 0 ? CommitLarge(cursor, request.uploaded_state()) : OkStatus();
}

Status StateTable::CommitSmall(Cursor& cursor, Owner owner, std::string_view state,
                               const CollectionLimits& limits) {
  if (state.size() > kMaxCursorStateBytes)
    return InvalidArgument("a state of over 4 MiB has to be sent in parts, with UploadState");
  RETURN_IF_ERROR(CheckLimit(state.size(), limits));
  ASSIGN_OR_RETURN(
      const size_t old_size,
      db_.Number(0, "SELECT length(data) FROM cursor_states WHERE id = ?", cursor.id()));
  if (PaddedSize(state.size()) > old_size)
    RETURN_IF_ERROR(CheckQuota(cursor.id(), owner, state.size(), limits));
  stored::Cursor& saved = cursor.mutable_saved();
  if (saved.has_large_state() || (saved.has_upload() && !UploaderIsReading(saved))) {
    RETURN_IF_ERROR(DropParts(PartKey(cursor.id(), 0, 0), PartKey(cursor.id(), 2, 0)));
    saved.clear_large_state();
    saved.clear_upload();
  }
  saved.set_has_state(true);
  RETURN_IF_ERROR(db_.Run("DELETE FROM garbage WHERE kind = 'state' AND key = ?", cursor.id()));
  return SaveBlob(db_, "cursor_states", cursor.id(), old_size, state);
}

Status StateTable::CommitLarge(Cursor& cursor, uint64_t id) {
  stored::Cursor& saved = cursor.mutable_saved();
  if (id == saved.large_state().id()) return OkStatus();
  const stored::Cursor::LargeState upload = saved.upload();
  if (id != upload.id() || upload.parts() != PartsOf(upload.bytes())) return UploadIsGone(cursor);
  *saved.mutable_large_state() = upload;
  saved.clear_upload();
  saved.clear_has_state();
  RETURN_IF_ERROR(db_.Run("DELETE FROM cursor_states WHERE id = ?", cursor.id()));
  // The slot may still have the last parts of a longer state.
  return DropParts(PartKey(cursor.id(), upload.slot(), upload.parts()),
                   PartKey(cursor.id(), upload.slot() + 1, 0));
}

Status StateTable::DropParts(int64_t from, int64_t to) {
  return db_.Run(
      "INSERT OR IGNORE INTO garbage SELECT 'state_part', id FROM state_parts WHERE id >= ? AND "
      "id < ?",
      from, to);
}

StatusOr<bool> StateTable::Drop(int64_t cursor) {
  RETURN_IF_ERROR(DropParts(PartKey(cursor, 0, 0), PartKey(cursor, 2, 0)));
  const bool had_parts = db_.changes() != 0;
  RETURN_IF_ERROR(db_.Run(
      "INSERT OR IGNORE INTO garbage SELECT 'state', id FROM cursor_states WHERE id = ?", cursor));
  return had_parts || db_.changes() != 0;
}

Status StateTable::Seek(const Cursor& cursor, BlobReader& blob) {
  ASSIGN_OR_RETURN(const int64_t found,
                   db_.Number(0, "SELECT 1 FROM cursor_states WHERE id = ?", cursor.id()));
  return found != 0 ? blob.Seek(cursor.id()) : StateIsMissing(cursor);
}

StatusOr<uint64_t> StateTable::Size(const Cursor& cursor) {
  if (!cursor.saved().has_state()) return cursor.saved().large_state().bytes();
  BlobReader blob(db_, "cursor_states");
  RETURN_IF_ERROR(Seek(cursor, blob));
  return PackedBlobSize(blob);
}

StatusOr<std::string> StateTable::Load(const Cursor& cursor) {
  BlobReader blob(db_, "cursor_states");
  RETURN_IF_ERROR(Seek(cursor, blob));
  return UnpackBlob(blob, StateName(cursor));
}

Status StateTable::Verify(const Cursor& cursor) {
  if (!cursor.saved().has_state()) return OkStatus();
  BlobReader blob(db_, "cursor_states");
  RETURN_IF_ERROR(Seek(cursor, blob));
  return VerifyBlob(blob, StateName(cursor));
}

StatusOr<std::string> StateTable::LoadPart(const Cursor& cursor, uint64_t offset) {
  const stored::Cursor::LargeState& state = cursor.saved().large_state();
  const int64_t key = PartKey(cursor.id(), state.slot(), offset / kStatePartBytes);
  ASSIGN_OR_RETURN(const int64_t found,
                   db_.Number(0, "SELECT 1 FROM state_parts WHERE id = ?", key));
  if (found == 0) return StateIsMissing(cursor);
  BlobReader blob(db_, "state_parts");
  RETURN_IF_ERROR(blob.Seek(key));
  ASSIGN_OR_RETURN(std::string part, UnpackBlob(blob, StateName(cursor)));
  if (part.size() != std::min<uint64_t>(state.bytes() - offset, kStatePartBytes))
    return StateIsMissing(cursor);
  return part;
}

}  // namespace exampled::storage
