#pragma once

#include <exampled/selection.h>

#include "cli/command.h"

namespace exampled::cli {

// All the options that say which records, and in what order.
void AddSelection(Command& command, Selection& selection);

// Just --since, --until and --where.
void AddNarrowing(Command& command, Selection& selection);

// The options that would give this selection, for people.
std::string DescribeOptions(const Selection& selection);

}  // namespace exampled::cli
