// Between the library's own types and the protocol's messages.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <exampled/record_view.h>
#include <exampled/selection.h>
#include <exampled/writer.h>

#include "base/message_declarations.h"
#include "base/status.h"

namespace exampled {

// The message reads on from the record's name.
Status CheckSizes(const RecordView& record);

// Also checks the cursor's name and the filter, which protobuf could not carry unless they are
// text.
Status ToWire(const Selection& selection, wire::Selection& message);
Selection FromWire(const wire::Selection& message);

AppendCounts FromWire(const wire::AppendCounts& message);

AppendCounts CountsSince(const AppendCounts& before, const AppendCounts& total);

// What to tell the user when AppendCounts::removed has gone up by this much.
std::string RemovedTokensNotice(uint64_t records);

// Absent for 0.
std::optional<Time> TimeFromWire(int64_t unix_ms);

// A source that nobody else has, before its first batch.
void MakeAnonymous(wire::Source& source);

Status MakeCommit(std::string_view collection, std::string_view cursor,
                  std::span<const std::string> tokens, std::optional<std::string_view> state,
                  wire::Request& request);

}  // namespace exampled
