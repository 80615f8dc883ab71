// Telling what a file of data has from its content.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/io/input.h"

namespace exampled {

enum class FileFormat : uint8_t { kTfRecord, kCsv, kJson };

// Has the input decompressed, and a table's text converted to UTF-8. Returns `format` if that is
// given, and otherwise what the content seems to be. Whatever is no table counts as TFRecord, whose
// reader says what else it may be. An empty `encoding` means UTF-8, or what a byte-order mark says.
StatusOr<FileFormat> PrepareDataFile(Input& input, std::optional<FileFormat> format,
                                     const std::string& encoding);

// If a TFRecord file's record is some other message that protobuf would take for an example,
// describes the file in words that complete "it seems to be". Otherwise returns "".
std::string_view GuessOtherRecordKind(std::string_view record);

}  // namespace exampled
