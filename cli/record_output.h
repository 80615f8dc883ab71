// Helpers for the commands that output records.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <exampled/client.h>

#include "cli/command.h"
#include "formats/table/csv_writer.h"

namespace exampled::cli {

enum class RecordFormat { kJsonLines, kTfRecord, kCsv };

void AddFormat(Command& command, RecordFormat& format);

// Adds --origin, for Client::ReadWithOrigin.
void AddOrigin(Command& command, std::string& origin);

// A writer of records to standard output.
class RecordOutput {
 public:
  // With `identities`, the records come from Client::ReadWithOrigin.
  RecordOutput(Context& context, RecordFormat format, bool identities = false)
      : context_(context), format_(format), identities_(identities) {}

  // CSV has to be shown the records before it writes any, to know its columns.
  bool needs_preview() const { return format_ == RecordFormat::kCsv; }
  Status Preview(std::span<const RecordView> records);

  Status Write(std::span<const RecordView> records);
  // Writes a line of JSON for each `length` records.
  Status WriteWindows(std::span<const RecordView> records, size_t length);

 private:
  // Returns the record as the format shows it. It is valid until the next call.
  RecordView Shown(const RecordView& record);
  Status AppendLine(const RecordView& record, std::string& to);

  Context& context_;
  RecordFormat format_;
  bool identities_;
  std::string example_;
  std::optional<CsvWriter> csv_;
  bool has_header_ = false;
  bool warned_of_formulas_ = false;
};

// Fails if the read has windows, and the format cannot show them.
Status CheckWindows(const ReadState& reader, RecordFormat format);

// Tells the user if the reader has missed more than `reported` records, and updates `reported`.
void ReportMissed(const ReadState& reader, uint64_t& reported);

// Returns the number of records to read, for a progress bar, if it is known and finite.
std::optional<uint64_t> Total(const ReadState& reader);

}  // namespace exampled::cli
