// Reading and writing of TFRecord files. Each record is a 64-bit length, the length's masked
// CRC-32C, the data, and the data's masked CRC-32C.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "formats/io/compression.h"
#include "formats/io/input.h"
#include "formats/io/output.h"

namespace exampled {

// A longer record ends the read instead of being skipped. No protobuf message is so long.
inline constexpr uint64_t kMaxSkippedRecordBytes = uint64_t{2} << 30;

// One record of a TFRecord file.
struct TfRecord {
  // An error if this record is too long (kInvalidArgument) or damaged (kDataLoss). Later records
  // can still be read.
  Status problem;
  // The data is valid until the next call of Next, and empty if there is a problem. The members
  // after it are always set.
  std::string_view data;
  uint64_t index = 0;   // The first record has index 0.
  uint64_t offset = 0;  // Where its header starts in the decompressed data.
  uint64_t length = 0;
  uint32_t crc = 0;  // The data's masked checksum, as it is stored.
};

// Reads a TFRecord file one record at a time. Every error names the file, and the record's index
// and offset:
//
//   while (reader.Next()) if (reader.record().problem.ok()) Use(reader.record().data);
//   RETURN_IF_ERROR(reader.status());
class TfRecordReader {
 public:
  // Detects the compression from the content. If the input is not a TFRecord file, the error says
  // what it seems to be. An empty file has no records. Records over `max_record_bytes` are never
  // held in memory, unless they exceed it by at most `allowance`, which leaves them to the caller.
  static StatusOr<TfRecordReader> Open(Input input, size_t max_record_bytes, size_t allowance = 0);

  // Moves to the next record. Returns false at the end, and always once status() is an error.
  bool Next();

  const TfRecord& record() const { return record_; }
  // Returns an error if reading cannot go on: the file is truncated, or a length is bad.
  const Status& status() const { return status_; }

  // Returns text like "train.tfrecord: record 412 at byte 9,311,204", to begin a message about the
  // current record.
  std::string Location() const;

  Compression compression() const { return compression_; }
  const Input& input() const { return input_; }

 private:
  TfRecordReader(Input input, size_t max_record_bytes)
      : input_(std::move(input)), max_record_bytes_(max_record_bytes) {}

  Status Recognize();
  bool Need(size_t bytes) { return input_.buffered().size() >= bytes || Check(input_.Fill(bytes)); }
  bool Check(const StatusOr<bool>& arrived);
  bool SkipOversized();

  Input input_;
  size_t max_record_bytes_;
  size_t allowance_ = 0;
  Compression compression_ = Compression::kNone;
  uint64_t next_index_ = 0;
  TfRecord record_;
  Status status_;
};

// Returns the same text as TfRecordReader::Location, for a record that the reader has moved past.
std::string TfRecordLocation(std::string_view file, uint64_t index, uint64_t offset,
                             bool compressed);

// Returns whether these bytes start with a length and its correct checksum.
bool StartsWithTfRecordHeader(std::string_view bytes);

void AppendTfRecord(std::string_view data, std::string& to);
Status WriteTfRecord(std::string_view data, Output& to);

}  // namespace exampled
