// The command-line options that make up a Selection.
#pragma once

#include <exampled/selection.h>

#include "cli/command.h"

namespace exampled::cli {

// Adds all the options that say which records to read, and in what order.
void AddSelection(Command& command, Selection& selection);

// Adds only --since, --until and --where. With a `prefix` such as "baseline", they are named like
// --baseline-since.
void AddFilterOptions(Command& command, Selection& selection, const std::string& prefix = "");

// Adds --balance, --window and --rehearse, with the options that go with them.
void AddOrdering(Command& command, Ordering& ordering);

// Returns the command-line options that would give this selection, for display.
std::string DescribeOptions(const Selection& selection, const Ordering& ordering);

}  // namespace exampled::cli
