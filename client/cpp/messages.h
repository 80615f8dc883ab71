// Conversions between the library's public types and the protocol's messages.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <exampled/record_view.h>
#include <exampled/selection.h>
#include <exampled/writer.h>

#include "base/message_declarations.h"
#include "base/status.h"

namespace exampled {

// Checks the sizes of the example and the token. An error's message continues a sentence that
// starts with the record's name.
Status CheckSizes(const RecordView& record);

// Converts a selection. It also checks the cursor's name and the filter, because a protobuf string
// field can carry only UTF-8.
Status ToWire(const Selection& selection, wire::Selection& message);
Selection FromWire(const wire::Selection& message);
// Adds the ordering to a selection, unless it is empty.
Status ToWire(const Ordering& ordering, wire::Selection& message);
Ordering FromWire(const wire::Ordering& message);

AppendCounts FromWire(const wire::AppendCounts& message);

// Returns what a source's `total` has beyond `seen`, and sets `seen` to it.
wire::AppendCounts TakeNewCounts(const wire::AppendCounts& total, wire::AppendCounts& seen);

// Returns the warning to show when wire::AppendCounts::removed has grown by `records`.
std::string RemovedTokensNotice(uint64_t records);

// Returns nullopt for 0, which the protocol uses for "no time".
std::optional<Time> TimeFromWire(int64_t unix_ms);

// Resets `source` to a new anonymous source, with a random name and no batches yet.
void MakeAnonymous(wire::Source& source);

}  // namespace exampled
