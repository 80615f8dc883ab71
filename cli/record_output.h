// Helpers for the commands that output records.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <exampled/client.h>

#include "cli/command.h"
#include "formats/io/output.h"

namespace exampled::cli {

enum class RecordFormat { kJsonLines, kTfRecord };

void AddFormat(Command& command, RecordFormat& format);

Status WriteRecords(std::span<const RecordView> records, RecordFormat format, Output& out);

// Tells the user if the reader has missed more than `reported` records, and updates `reported`.
void ReportMissed(const ReadState& reader, uint64_t& reported);

// Returns the number of records to read, for a progress bar, if it is known and finite.
std::optional<uint64_t> Total(const ReadState& reader);

}  // namespace exampled::cli
