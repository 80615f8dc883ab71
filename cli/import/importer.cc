#include "cli/import/importer.h"

#include <filesystem>

#include "base/bytes.h"
#include "base/text.h"
#include "cli/ingest.h"
#include "cli/terminal.h"

namespace exampled::cli {
namespace {

// The offset that an import records for its source: how many records it has read, and their digest.
// The daemon stores these bytes, so the size and the first two fields must never change.
struct SourceOffset {
  uint64_t records = 0;
  uint64_t digest = 0;
  // The remaining fields locate the record in the input, for error messages.
  uint64_t index = 0;
  uint64_t offset = 0;
  uint32_t file = 0;
  RecordPlace::Kind kind = RecordPlace::Kind::kByte;

  static SourceOffset From(std::string_view bytes) {
    return bytes.size() == sizeof(SourceOffset) ? Load<SourceOffset>(bytes.data()) : SourceOffset{};
  }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }

  void Advance(const FileRecord& record) {
    ++records;
    digest = Mix64(digest + records) ^ record.digest;
    index = record.place.index;
    offset = record.place.offset;
    kind = record.place.kind;
  }
};

// The state of one run of the `import` command.
class Importer {
 public:
  Importer(Context& context, Client& client, ImportFiles& files, const ImportOptions& options)
      : files_(files), again_(options.again), ingest_(context, client, options.skip_invalid) {}

  // Imports the files from `begin` up to `end`, one after another, as a single source.
  Status Import(size_t begin, size_t end, const std::string& source) {
    const auto namer = [this](std::string_view bytes) {
      const SourceOffset at = SourceOffset::From(bytes);
      return RecordPlace{at.index, at.offset, at.kind}.Text(files_.path(at.file));
    };
    ASSIGN_OR_RETURN(const std::string stored, ingest_.Begin(source, namer));
    done_ = again_ ? SourceOffset{} : SourceOffset::From(stored);
    offset_ = {.file = static_cast<uint32_t>(begin)};
    Status status;
    for (; status.ok() && offset_.file < end; ++offset_.file) {
      status = files_.Read(offset_.file, [this](const FileRecord& record) { return Take(record); });
    }
    if (Changed() && (status.ok() || offset_.records == done_.records)) {
      return FailedPrecondition(
          "{} does not begin with the {} imported from it before; use --again to import all of it",
          Quote(source), Plural(done_.records, "record"));
    }
    earlier_ += done_.records;
    return ingest_.End(status);
  }

  Status Report() {
    if (earlier_ != 0)
      Say(fmt::format("passed over {} imported before", Plural(earlier_, "record")));
    return ingest_.Report();
  }

 private:
  bool Changed() const {
    return offset_.records < done_.records ||
           (offset_.records == done_.records && offset_.digest != done_.digest);
  }

  StatusOr<bool> Take(const FileRecord& next) {
    offset_.Advance(next);
    if (offset_.records == done_.records && Changed()) {
      const uint64_t earlier = done_.digest ^ offset_.digest ^ next.digest;
      if (next.row == nullptr || !next.row->StartHadChecksum(earlier))
        return Aborted("the file has changed");
      Say(next.row->Location() +
          " was still being written at the last import, which took it cut short. The whole row is "
          "now imported too");
      --done_.records;
    }
    if (offset_.records > done_.records) {
      RETURN_IF_ERROR(next.record.ok() ? ingest_.Add(*next.record, offset_.bytes())
                                       : ingest_.Reject(next.record.status(), offset_.bytes()));
    }
    return true;
  }

  ImportFiles& files_;
  const bool again_;
  Ingest ingest_;
  SourceOffset done_;
  SourceOffset offset_;
  uint64_t earlier_ = 0;
};

}  // namespace

Status StoreFiles(Context& context, Client& client, ImportFiles& files,
                  const ImportOptions& options) {
  Importer importer(context, client, files, options);
  if (!options.source.empty()) RETURN_IF_ERROR(importer.Import(0, files.size(), options.source));
  for (size_t i = 0; options.source.empty() && i < files.size(); ++i) {
    // A file's source is its canonical path. A pipe has none, since a later run could not know it.
    std::error_code unknown;
    const std::string source =
        files.is_regular(i) ? std::filesystem::canonical(files.path(i), unknown).string() : "";
    RETURN_IF_ERROR(importer.Import(i, i + 1, source));
  }
  return importer.Report();
}

}  // namespace exampled::cli
