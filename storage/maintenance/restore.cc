#include <filesystem>

#include "base/text.h"
#include "storage/maintenance/integrity_check.h"
#include "storage/maintenance/offline.h"
#include "storage/sqlite/folder.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

namespace fs = std::filesystem;

Status MakeDraft(const std::string& draft, const std::string& backup) {
  std::error_code error;
  if (fs::copy_file(backup, draft, error)) fs::permissions(draft, fs::perms{0600}, error);
  if (error) return SystemError(error.value(), "copying it failed");
  if (fs::file_size(draft, error) < 2 * kPageBytes)
    return InvalidArgument("it is too short to be a backup");
  ASSIGN_OR_RETURN(const auto db, Database::Open(draft, Database::Access::kWrite));
  RETURN_IF_ERROR(PrepareForWriting(*db));
  IntegrityCheck check;
  while (!check.done()) RETURN_IF_ERROR(check.Step(*db));
  if (!check.problems().empty()) {
    return DataLoss(
        "it is damaged: {}. To save the rest, copy it to {} in an empty folder and use --repair "
        "there",
        check.problems().front(), kDatabaseFile);
  }
  return db->Checkpoint(true).status();
}

}  // namespace

Status Restore(const std::string& folder, const std::string& backup) {
  ASSIGN_OR_RETURN(const Descriptor lock, LockFolder(folder));
  Status status = MakeDraft(DraftPath(folder), backup);
  if (status.ok()) status = AdoptDraft(folder);
  RemoveDraft(folder);
  return Annotate(status, "cannot restore " + Printable(backup));
}

}  // namespace exampled::storage
