// The updating of feature indexes on behalf of a request, in steps between other work.
#pragma once

#include <string>

#include "daemon/runtime/task.h"
#include "storage/index/index_use.h"

namespace exampled::daemon {

class Call;

// Builds the index, or lets it catch up with the records that have been appended.
Task UpdateIndex(Call& call, const std::string& collection, storage::IndexUse use);

// Updates all of the collection's indexes, as far as it can, before records are erased. A gap that
// an index finds later ends the runs of all values, since any of them may have had a record there.
Task UpdateIndexesForErasure(Call& call, const std::string& collection);

}  // namespace exampled::daemon
