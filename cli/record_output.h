// What the commands that hand out records share.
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

// Tells the user of records that the reader has missed since `told`.
void TellMissed(const ReadState& reader, uint64_t& told);

// For a progress bar.
std::optional<uint64_t> Total(const ReadState& reader);

}  // namespace exampled::cli
