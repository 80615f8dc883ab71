// Reading the files of one import as records, whatever their formats.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "formats/table/columns.h"
#include "formats/table/csv_layout.h"
#include "formats/table/data_file.h"

namespace exampled::cli {

struct FileOptions {
  std::optional<FileFormat> format;
  std::string encoding;
  CsvOptions csv;
  // Takes a TFRecord file whose records seem to be no examples.
  bool force = false;
};

// Where a record is in its file.
struct RecordPlace {
  // The daemon stores these numbers.
  enum class Kind : uint32_t { kByte = 0, kDecompressedByte = 1, kLine = 2 };

  // Returns text like "birds.csv: the record at line 12".
  std::string Text(const std::string& path) const;

  uint64_t index = 0;
  uint64_t offset = 0;
  Kind kind = Kind::kByte;
};

struct FileRecord {
  // The record, or an error that names it.
  StatusOr<RecordView> record;
  // A digest of the record as its file has it, by which an import knows a file again.
  uint64_t digest = 0;
  RecordPlace place;
  // This is null unless the file is a table.
  const Row* row = nullptr;
};

// Tables are read twice: first to give each column one kind, and then for their records. One that
// comes from a pipe is kept in a temporary file in between.
class ImportFiles {
 public:
  // Returns false to stop reading.
  using Visitor = absl::FunctionRef<StatusOr<bool>(const FileRecord&)>;

  ImportFiles(const std::vector<std::string>& paths, FileOptions options, ColumnSettings settings);

  // Makes the first pass over the tables that are regular files.
  Status Survey();
  // Visits one file's records. A table that has grown since its first pass ends where it did then.
  Status Read(size_t index, Visitor visit);

  size_t size() const { return files_.size(); }
  const std::string& path(size_t index) const { return files_[index].path; }
  bool is_regular(size_t index) const { return files_[index].is_regular; }
  const Columns& columns() const { return columns_; }

 private:
  struct File {
    std::string path;
    bool is_regular = false;
    uint64_t rows = 0;
  };

  StatusOr<std::unique_ptr<RowReader>> OpenTable(Input input, FileFormat format, Notify notify);
  Status SurveyTable(File& file, Input input, FileFormat format);
  Status SettleKinds();
  Status ReadTable(const File& file, Input input, FileFormat format, Visitor visit);
  Status ReadPipedTable(File& file, Input input, FileFormat format, Visitor visit);
  Status ReadTfRecords(Input input, Visitor visit) const;

  const FileOptions options_;
  Columns columns_;
  std::vector<File> files_;
  size_t pipes_left_ = 0;
  int notes_ = 0;
};

}  // namespace exampled::cli
